#include "collect/core/launch_selector.h"

#include <algorithm>

#include "collect/core/clock.h"
#include "collect/core/nvtx_log.h"

namespace warpglass::collect {
namespace {

thread_local bool latest_call_is_admitted = false;
thread_local int open_trials = 0;
std::atomic<bool> has_tuner = false;

}  // namespace

LaunchSelector::LaunchSelector(const format::Settings& settings, Recording& recording)
    : selection_(settings.selection),
      keeps_all_kernels_(settings.capture.is_on()),
      recording_(recording),
      filter_(selection_.kernel, selection_.exclude),
      is_switched_on_(selection_.from_start) {
  NvtxLog::of_process().want(selection_.nvtx);
  const auto after_start = [&](uint64_t ns) {
    const auto time = static_cast<int64_t>(settings.started_ns + ns) - realtime_offset_ns();
    return static_cast<uint64_t>(std::max<int64_t>(time, 0));
  };
  if (selection_.delay_ns != 0) opens_ns_ = after_start(selection_.delay_ns);
  if (selection_.duration_ns != 0)
    closes_ns_ = after_start(selection_.delay_ns + selection_.duration_ns);
}

LaunchSelector::Verdict LaunchSelector::verdict_on(std::string_view symbol) {
  const std::lock_guard lock(mutex_);
  if (const auto known = verdicts_.find(symbol); known != verdicts_.end()) return known->second;
  const std::string name(symbol);
  const Verdict verdict{filter_.selects(name), filter_.excludes(name)};
  // A kernel that runs only in a tuner's trials is not missing from the profile.
  if (is_tuning()) return verdict;
  recording_.write(format::KernelSeen{name, verdict.matches});
  return verdicts_[name] = verdict;
}

bool LaunchSelector::is_on() const {
  const uint64_t now = now_ns();
  return is_switched_on_ && now >= opens_ns_ && now < closes_ns_;
}

void LaunchSelector::note_tuning(bool begins) {
  open_trials += begins ? 1 : -1;
  has_tuner = true;
}

bool LaunchSelector::is_tuning() { return open_trials != 0; }

bool LaunchSelector::depends_on_host() const { return has_tuner || selection_.depends_on_host(); }

void LaunchSelector::note_launch_call() const {
  latest_call_is_admitted = !is_tuning() && is_on();
  if (selection_.nvtx.empty()) return;
  NvtxLog::of_process().note_launch();
  latest_call_is_admitted = latest_call_is_admitted && NvtxLog::of_process().in_wanted_range();
}

bool LaunchSelector::admits_call() { return latest_call_is_admitted; }

size_t LaunchSelector::selected_among(uint64_t first, size_t launches) const {
  const uint64_t skip = selection_.launch_skip;
  const uint64_t end = selection_.launch_count == 0 ? UINT64_MAX : skip + selection_.launch_count;
  return std::clamp(first + launches, skip, end) - std::clamp(first, skip, end);
}

size_t LaunchSelector::peek(size_t launches) const {
  return admits_call() ? selected_among(candidates_, launches) : 0;
}

bool LaunchSelector::take() { return admits_call() && selected_among(candidates_++, 1) != 0; }

void LaunchSelector::remember_call(uint32_t correlation) {
  if (!admits_call()) return;
  const std::lock_guard lock(mutex_);
  admitted_calls_[correlation / kCallsInPage].set(correlation % kCallsInPage);
}

bool LaunchSelector::take_recorded(std::string_view symbol, uint32_t correlation) {
  // Without a filter the names are in the records, and noting them would double their size.
  if (!selection_.chooses_among_kernels()) return true;
  if (!keeps_all_kernels_ && !matches(symbol)) return false;
  if (!selection_.nvtx.empty()) {
    const std::lock_guard lock(mutex_);
    const auto page = admitted_calls_.find(correlation / kCallsInPage);
    if (page == admitted_calls_.end() || !page->second.test(correlation % kCallsInPage))
      return false;
  }
  return keeps_all_kernels_ || selected_among(candidates_++, 1) != 0;
}

}  // namespace warpglass::collect
