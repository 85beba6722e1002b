#pragma once

#include <cupti_activity.h>

#include <array>
#include <map>

#include "collect/core/launch_names.h"
#include "collect/core/launch_selector.h"
#include "collect/core/names.h"
#include "collect/timeline/device_launches.h"
#include "collect/timeline/record_editor.h"

namespace warpglass::collect::timeline {

// Turns CUPTI's records into the timeline's. It reads only the fields that all versions of a record
// since CUDA 12 have. It calls neither CUPTI nor the driver. For one thread at a time.
class ActivityRecords {
 public:
  struct CallNames {  // see Cupti::call_names()
    std::vector<std::string> runtime;
    std::vector<std::string> driver;
  };

  struct Sources {
    Names& names;
    LaunchSelector& selector;
    LaunchNames& launch_names;
    DeviceLaunches& device_launches;
    RecordEditor* editor = nullptr;
  };

  ActivityRecords(CallNames calls, Sources sources);

  // Recording started or stopped, in turn. Paging at other times is left out. Of allocations at
  // other times, the last record of each address is kept for the next start.
  void note_window_edge(uint64_t time_ns, format::timeline::Batch& batch);
  void add(const CUpti_Activity& record, format::timeline::Batch& batch);

  // Records that came without their times since the last call, by their kind in the plural.
  std::map<std::string, uint64_t> take_untimed();

 private:
  template <typename Record>
  bool is_timed(const Record& record, const char* kind);
  void add_call(const CUpti_ActivityAPI& call, format::timeline::Batch& batch);
  void add_kernel(const CUpti_ActivityKernel9& kernel, format::timeline::Batch& batch);
  template <typename Record>
  void add_graph(const Record& graph, format::timeline::Work work, const char* origin,
                 format::timeline::Batch& batch);
  void add_allocation(const format::timeline::Allocation& allocation,
                      format::timeline::Batch& batch);
  [[nodiscard]] size_t edges_before(uint64_t time_ns) const;
  void add_paging(const CUpti_ActivityUnifiedMemoryCounter2& counter,
                  format::timeline::Batch& batch);

  CallNames calls_;
  std::array<std::vector<NameId>, 2> call_ids_;  // of the runtime and the driver; 0 until used
  Sources sources_;
  std::unordered_map<uint64_t, format::timeline::Allocation> while_off_;  // by address
  std::vector<uint64_t> window_edges_;
  std::map<std::string, uint64_t> untimed_;
};

}  // namespace warpglass::collect::timeline
