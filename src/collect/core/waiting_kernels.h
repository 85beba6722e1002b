#pragma once

#include <chrono>
#include <map>

#include "collect/core/graph_kernels.h"
#include "collect/core/loaded_kernels.h"

// A launch that runs alone holds up the program, and would hang if it waited for work that the
// program has yet to give. So no wait for a kernel that polls memory is without a limit.
namespace warpglass::collect {

// The work that a context was given before a launch that is to run alone.
class EarlierWork {
 public:
  static constexpr const char* kObstacle = "earlier work, which may wait for it, was still running";

  // Work was given that may wait for later work.
  void note_may_wait() { may_wait_ = true; }
  // False if such work outlasts our patience. Other work may still be running when it gives true.
  // The context must be current.
  bool ends_in_time(CUcontext context);
  // The same for the polling launch that was just made.
  bool latest_ends_in_time(CUcontext context);

 private:
  bool may_wait_ = false;
  bool has_outlasted_ = false;
  std::chrono::milliseconds patience_{2000};
};

// Whether a driver call of this name makes a stream wait for the host, another process or a value.
bool makes_stream_wait(std::string_view call);

// What the kernels of one launch can do, taken together.
struct LaunchAbilities : binary::KernelAbilities {
  // Those that poll, or whose code is not known; or all of a graph that calls the host.
  std::vector<std::string> polling;
  std::string_view why_it_may_wait = "polls memory";
  bool may_wait = false;  // also for the graph's other nodes
};
LaunchAbilities abilities_of(const GraphKernels& kernels, LoadedKernels& loaded);

// The kernels that must not run alone.
class WaitingKernels {
 public:
  // These did not end in time. Gives the cause of their loss.
  std::string add(const std::vector<std::string>& symbols, std::string_view why_it_may_wait);
  // Why these cannot run alone; empty if nothing is known against it.
  [[nodiscard]] std::string obstacle_to(const std::vector<std::string>& symbols) const;

 private:
  std::map<std::string, std::string> causes_;  // by symbol
};

}  // namespace warpglass::collect
