#pragma once

#include "base/flat_map.h"
#include "profile/host/host.h"
#include "profile/host/range_contexts.h"
#include "profile/python/python_file.h"
#include "profile/python/python_stacks.h"

namespace warpglass::profile::host {

// Gives a process's calls, work and memory their origins, from its native stacks and Python's, and
// sums its work by context in the host. It adds the track of Python's samples too.
class OriginJoiner {
 public:
  OriginJoiner(timeline::Process& traced, python::PythonFile& python, Host& host,
               timeline::Timeline& timeline);

  // For each stretch. The sums are in the host after the last.
  void join_stretch();

 private:
  // All that decides the origin and the context of a piece of work.
  struct Launching {
    format::python::FrameId frame = 0;  // these are one more than their ids, and 0 for none
    ContextId native = 0;
    timeline::NameId call = 0;
    timeline::NameId name = 0;
    uint32_t detail = 0;
    uint32_t native_thread = 0;
    timeline::Kind kind = timeline::Kind::kKernel;
    bool continues = false;
    bool is_captured = false;

    bool operator==(const Launching&) const = default;
    struct Hash {
      size_t operator()(const Launching& launching) const;
    };
  };
  struct Joined {
    uint32_t detail = 0;  // with the origin
    ContextId context = kThreadStart;
    uint32_t thread = 0;
    ContextId ranges = kThreadStart;  // those of its last launch, and their sum
    WorkSum* sum = nullptr;
  };

  [[nodiscard]] const Launch* native_launch(uint32_t correlation) const;
  const format::python::Source* source_of_call(uint32_t correlation);
  const timeline::Origin& native_origin(ContextId launcher);
  uint32_t origin_of_frame(format::python::FrameId frame);
  uint32_t origin_of_call(uint32_t correlation);
  uint32_t detail_with_origin(uint32_t detail, uint32_t origin);
  ContextId below_interpreter(ContextId python, ContextId native);
  ContextId context_of(const python::PythonStacks::Stack& stack, const Launching& launching);
  Joined join(const Launching& launching);
  void add_work(timeline::Interval& work);
  void add_blocks();
  void add_samples();
  void put_in_ranges();

  timeline::Process& traced_;
  Process& process_;
  python::PythonFile& python_;
  Host& host_;
  timeline::Timeline& timeline_;
  Contexts& contexts_ = host_.contexts;
  python::PythonStacks stacks_{python_, contexts_, timeline_.names};
  RangeContexts ranges_{contexts_};
  size_t last_source_ = 0;
  std::map<std::pair<uint32_t, ContextId>, Work> work_;  // by thread and ranges
  std::vector<uint32_t> frame_origins_;                  // kNone until it is asked for
  std::unordered_map<ContextId, timeline::Origin> native_origins_;
  FlatMap<uint32_t> details_;  // by one without an origin, and the origin
  FlatMap<Joined, Launching, Launching::Hash> joined_;
};

}  // namespace warpglass::profile::host
