#include "collect/core/launch_selector.h"

#include <algorithm>

#include "collect/core/nvtx_log.h"

namespace warpglass::collect {

LaunchSelector::LaunchSelector(const format::Selection& selection, Recording& recording)
    : selection_(selection), recording_(recording), filter_(selection.kernel, selection.exclude) {
  // Only which ranges are open matters here.
  if (!selection.nvtx.empty()) NvtxLog::of_process().keep_nothing();
}

void LaunchSelector::note_launch_call() const {
  if (!selection_.nvtx.empty()) NvtxLog::of_process().note_launch();
}

bool LaunchSelector::excludes(const std::string& symbol) {
  const auto [known, is_new] = excluded_.try_emplace(symbol);
  if (is_new) known->second = filter_.excludes(symbol);
  return known->second;
}

bool LaunchSelector::matches(const std::string& symbol) {
  const auto [known, is_new] = matches_.try_emplace(symbol);
  if (is_new) {
    const bool selected = known->second = filter_.selects(symbol);
    recording_.note_kernel(symbol, [selected](const std::string&) { return selected; });
  }
  return known->second;
}

bool LaunchSelector::is_open() const {
  return (selection_.from_start || started_) &&
         (selection_.nvtx.empty() || NvtxLog::of_process().in_wanted_range());
}

size_t LaunchSelector::peek(size_t launches) const {
  if (!is_open()) return 0;
  const uint64_t skip = selection_.launch_skip;
  const uint64_t end = selection_.launch_count == 0 ? UINT64_MAX : skip + selection_.launch_count;
  return std::clamp(taken_ + launches, skip, end) - std::clamp(taken_, skip, end);
}

bool LaunchSelector::may_select_more() const {
  return selection_.launch_count == 0 ||
         taken_ < uint64_t{selection_.launch_skip} + selection_.launch_count;
}

bool LaunchSelector::take() {
  const bool selected = peek(1) != 0;
  if (is_open()) ++taken_;
  return selected;
}

}  // namespace warpglass::collect
