#pragma once

#include "format/python/records.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::python {

// What `record --python` saw in one process. It keeps all frames, and of their uses those that the
// timeline's stretch needs. The sources are sorted by their ids.
class PythonFile : public format::python::Batch {
 public:
  using Payload = std::function<Bytes()>;

  // The chunks must come in order. Throws Error for a damaged one, and for all after it, since
  // their frames would get the wrong numbers, and so the work the wrong lines.
  void add(const Payload& payload);
  // Whether no later chunk can have the source of this call or an earlier one.
  [[nodiscard]] bool is_past(uint64_t call) const { return first_call_of_last_chunk_ > call; }

  // What generated code stands for is written after the frames in it. This is true once, when the
  // first such frame has been read. Then give add_definitions() all chunks that are left.
  bool needs_later_definitions();
  void add_definitions(const Payload& payload);

  // Drops the sources of earlier calls, and the samples of earlier times.
  void drop_before(const timeline::Process& process, uint64_t call, uint64_t time_ns);

 private:
  uint64_t first_call_of_last_chunk_ = 0;
  size_t frames_in_added_chunks_ = 0;
  bool has_generated_code_ = false;
  bool has_all_definitions_ = false;
  bool is_damaged_ = false;
  bool is_damaged_later_ = false;
};

// The greatest correlation that the stretch may ask for.
uint64_t last_call_in(const timeline::Timeline& timeline, const timeline::Process& process);

}  // namespace warpglass::profile::python
