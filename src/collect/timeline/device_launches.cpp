#include "collect/timeline/device_launches.h"

#include <utility>

namespace warpglass::collect::timeline {

void DeviceLaunches::add_module(ByteView cubin) {
  if (!binary::is_elf(cubin) || !binary::names_device_launches(cubin)) return;
  const auto kernels = binary::find_kernel_abilities(binary::Cubin(cubin));
  const std::lock_guard lock(mutex_);
  for (const auto& [symbol, abilities] : kernels) {
    if (!abilities.launches_kernels && (!abilities.launches_graphs || graphs_are_recorded_))
      continue;
    launchers_[symbol].abilities.add(abilities);
    has_any_ = true;
  }
}

void DeviceLaunches::note_kernel(std::string_view symbol) {
  if (!has_any_) return;
  const std::lock_guard lock(mutex_);
  if (const auto found = launchers_.find(symbol); found != launchers_.end())
    ++found->second.launches;
}

std::vector<format::Loss> DeviceLaunches::take_losses() {
  std::vector<format::Loss> losses;
  const std::lock_guard lock(mutex_);
  for (auto& [symbol, launcher] : launchers_) {
    if (launcher.launches == 0) continue;
    losses.push_back(
        {format::Loss::Kind::kDeviceLaunchesUnseen, symbol,
         launcher.abilities.launches_kernels
             ? "CUPTI does not time kernels that a kernel launches. `record --counters` "
               "counts them with their parent"
             : "CUPTI times a graph that a kernel launches only as a whole. Record with "
               "--graphs whole",
         std::exchange(launcher.launches, 0)});
  }
  return losses;
}

}  // namespace warpglass::collect::timeline
