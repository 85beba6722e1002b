#include "collect/probes/launch_chooser.h"

#include <utility>

#include "collect/probes/attachment.h"

namespace warpglass::collect {

void LaunchChooser::follow_attachment() {
  const auto attached = take_attachment_request();
  if (!attached) return;
  core_.selector.switch_on(*attached);
  for (auto& [symbol, kernel] : kernels_) kernel.settling.clear();
}

bool LaunchChooser::choose(const std::vector<std::string>& symbols, LaunchSize size) {
  bool chosen = false;
  for (const std::string& symbol : symbols) {
    ++launches_;
    if (core_.selector.take() &&
        (!core_.settings.auto_detach || kernels_[symbol].settling[size].wants_launch()))
      chosen = true;
  }
  for (const std::string& symbol : symbols) kernels_[symbol].detached += chosen ? 0 : 1;
  return chosen;
}

void LaunchChooser::note_probed(const std::string& symbol, LaunchSize size, KernelResults& results,
                                const std::vector<uint64_t>& totals) {
  Kernel& kernel = kernels_[symbol];
  kernel.results = &results;
  if (core_.settings.auto_detach) kernel.settling[size].observe(totals);
}

void LaunchChooser::save() {
  for (auto& [symbol, kernel] : kernels_) {
    if (kernel.results != nullptr)
      kernel.results->count_launches(0, std::exchange(kernel.detached, 0));
  }
  for (const auto& [what, count] : std::exchange(lost_, {})) {
    core_.recording.write(
        format::Loss{format::Loss::Kind::kLaunchesNotProbed, what.first, what.second, count});
  }
}

}  // namespace warpglass::collect
