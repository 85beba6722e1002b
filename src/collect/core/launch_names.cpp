#include "collect/core/launch_names.h"

#include <cupti.h>

namespace warpglass::collect {

void LaunchNames::on_call(const DriverCall& call) {
  if (call.kind == CallKind::kKernelLaunch) {
    const std::lock_guard lock(mutex_);
    // Its record may be read before the call has returned.
    if (call.is_entering() && !call.symbol().empty())
      launches_[call.correlation()] = *names_.emplace(call.symbol()).first;
    if (!call.is_entering() && !call.has_succeeded()) launches_.erase(call.correlation());
    return;
  }
  auto* const find_id = cupti_.find_if_there<decltype(cuptiGetGraphExecId)>("cuptiGetGraphExecId");
  if (call.kind == CallKind::kGraphEnd || std::ranges::count(kCalls, call.kind) == 0 ||
      !call.has_succeeded() || find_id == nullptr)
    return;
  uint32_t id = 0;
  find_id(call.executable(), &id);
  auto work = graphs_.find(call.executable());
  const std::lock_guard lock(mutex_);
  auto& versions = versions_[id];
  const auto symbol = &LaunchedWork::Kernel::symbol;
  if (versions.empty() ||
      (versions.rbegin()->second != work &&
       !std::ranges::equal(versions.rbegin()->second->kernels, work->kernels, {}, symbol, symbol)))
    versions[call.correlation()] = std::move(work);
}

std::string_view LaunchNames::name_of(uint32_t correlation, uint32_t graph, uint64_t node,
                                      std::string_view recorded) {
  const std::lock_guard lock(mutex_);
  if (graph == 0) {
    if (launches_.empty()) return recorded;
    const auto launch = launches_.extract(correlation);
    return launch ? launch.mapped() : recorded;
  }
  const auto versions = versions_.find(graph);
  if (versions == versions_.end()) return recorded;
  const auto later = versions->second.upper_bound(correlation);
  if (later == versions->second.begin()) return recorded;
  const LaunchedWork& work = *std::prev(later)->second;
  if (const auto* kernel = work.kernel_of_record(node)) return kernel->symbol;
  const bool may_be_right = !work.is_complete || work.kernels.empty() ||
                            std::ranges::find(work.kernels, recorded,
                                              &LaunchedWork::Kernel::symbol) != work.kernels.end();
  return may_be_right ? recorded : "";
}

}  // namespace warpglass::collect
