#include "collect/probes/launch_chooser.h"

#include <utility>

#include "collect/probes/attachment.h"

namespace warpglass::collect {
namespace {

// Then the selector's switch counts from the start.
format::Selection always_switched(format::Selection selection) {
  selection.from_start = false;
  return selection;
}

}  // namespace

LaunchChooser::LaunchChooser(const format::Settings& settings, Recording& recording)
    : auto_detach_(settings.auto_detach),
      recording_(recording),
      selector_(always_switched(settings.selection), recording) {
  selector_.set_started(settings.selection.from_start);
}

bool LaunchChooser::choose(const std::vector<std::string>& symbols, LaunchSize size) {
  if (const auto attached = take_attachment_request()) {
    selector_.set_started(*attached);
    for (auto& [symbol, kernel] : kernels_) kernel.settling.clear();
  }
  selector_.note_launch_call();
  bool chosen = false;
  for (const std::string& symbol : symbols) {
    ++launches_;
    if (selector_.take() && (!auto_detach_ || kernels_[symbol].settling[size].wants_launch()))
      chosen = true;
  }
  for (const std::string& symbol : symbols) kernels_[symbol].detached += chosen ? 0 : 1;
  return chosen;
}

void LaunchChooser::note_probed(const std::string& symbol, LaunchSize size, KernelResults& results,
                                const std::vector<uint64_t>& totals) {
  Kernel& kernel = kernels_[symbol];
  kernel.results = &results;
  if (auto_detach_) kernel.settling[size].observe(totals);
}

void LaunchChooser::save() {
  for (auto& [symbol, kernel] : kernels_) {
    if (kernel.results != nullptr)
      kernel.results->count_launches(0, std::exchange(kernel.detached, 0));
  }
  for (const auto& [what, count] : std::exchange(lost_, {})) {
    recording_.write(
        format::Loss{format::Loss::Kind::kLaunchesNotProbed, what.first, what.second, count});
  }
}

}  // namespace warpglass::collect
