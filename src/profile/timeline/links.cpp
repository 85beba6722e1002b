#include "profile/timeline/links.h"

#include <utility>

#include "base/autograd.h"

namespace warpglass::profile::timeline {
namespace {

using CorrelatedInterval = std::pair<uint32_t, IntervalRef>;

class CallIndex {
 public:
  explicit CallIndex(const Process& process) {
    for (uint32_t id = 0; id < process.tracks.size(); ++id) {
      const Track& track = process.tracks[id];
      if (track.kind != TrackKind::kCalls) continue;
      const auto earlier = static_cast<ptrdiff_t>(calls_.size());
      calls_.reserve(calls_.size() + track.intervals.size());
      for (const Interval& call : track.intervals) {
        if (call.correlation != 0) calls_.push_back({call.correlation, {id, track.index_of(call)}});
      }
      const auto added = calls_.begin() + earlier;
      if (!std::ranges::is_sorted(added, calls_.end(), {}, &CorrelatedInterval::first))
        std::ranges::stable_sort(added, calls_.end(), {}, &CorrelatedInterval::first);
      std::ranges::inplace_merge(calls_, added, {}, &CorrelatedInterval::first);
    }
  }

  // Quickest where each is a little greater than the last.
  IntervalRef find(uint32_t correlation) {
    constexpr size_t kNear = 16;
    if (last_ + 1 < calls_.size() && calls_[last_].first < correlation &&
        calls_[last_ + 1].first == correlation)
      return calls_[++last_].second;
    auto from = calls_.begin();
    auto to = calls_.end();
    if (last_ + kNear < calls_.size() && calls_[last_].first <= correlation &&
        correlation < calls_[last_ + kNear].first) {
      from += static_cast<ptrdiff_t>(last_);
      to = from + kNear;
    }
    const auto found =
        std::ranges::lower_bound(from, to, correlation, {}, &CorrelatedInterval::first);
    last_ = found - calls_.begin();
    return found != to && found->first == correlation ? found->second : IntervalRef();
  }

 private:
  std::vector<CorrelatedInterval> calls_;
  size_t last_ = 0;
};

struct WorkSum {
  uint64_t first_ns = UINT64_MAX;
  uint64_t last_ns = 0;
  uint64_t gpu_ns = 0;
  uint64_t launches = 0;

  void add(const WorkSum& more) {
    first_ns = std::min(first_ns, more.first_ns);
    last_ns = std::max(last_ns, more.last_ns);
    gpu_ns += more.gpu_ns;
    launches += more.launches;
  }
};

// Sums the work of a thread's calls in any span of time, in time logarithmic in their number.
class LaunchedWork {
 public:
  LaunchedWork(const Process& process, const Track& calls, Span stretch)
      : process_(process), calls_(calls), stretch_(stretch) {
    std::vector<WorkSum> level((calls.intervals.size() + kFanOut - 1) / kFanOut);
    for (size_t i = 0; i < calls.intervals.size(); ++i) level[i / kFanOut].add(of_call(i));
    while (level.size() > 1) {
      std::vector<WorkSum> above((level.size() + kFanOut - 1) / kFanOut);
      for (size_t i = 0; i < level.size(); ++i) above[i / kFanOut].add(level[i]);
      levels_.push_back(std::exchange(level, std::move(above)));
    }
    levels_.push_back(std::move(level));
  }

  [[nodiscard]] uint32_t thread() const { return calls_.thread; }
  [[nodiscard]] bool has_any() const { return levels_.back()[0].launches != 0; }

  [[nodiscard]] WorkSum during(Span range) const {
    const auto& calls = calls_.intervals;
    const auto first_from = [&](uint64_t time_ns) -> size_t {
      return std::ranges::lower_bound(calls, time_ns, {}, &Interval::start_ns) - calls.begin();
    };
    WorkSum sum;
    size_t from = first_from(range.start_ns);
    size_t to = first_from(range.end_ns);
    for (size_t level = 0; from < to; ++level, from /= kFanOut, to /= kFanOut) {
      const auto item = [&](size_t i) { return level == 0 ? of_call(i) : levels_[level - 1][i]; };
      while (from < to && from % kFanOut != 0) sum.add(item(from++));
      while (from < to && to % kFanOut != 0) sum.add(item(--to));
    }
    return sum;
  }

 private:
  static constexpr size_t kFanOut = 8;

  [[nodiscard]] WorkSum of_call(size_t index) const {
    const Interval& call = calls_.intervals[index];
    WorkSum sum;
    process_.visit_work(call, [&](IntervalRef place) {
      const Interval& work = process_.at(place);
      if (stretch_.holds(work.start_ns))
        sum.add({work.start_ns, work.end_ns, work.duration_ns(), 1});
    });
    return sum;
  }

  const Process& process_;
  const Track& calls_;
  Span stretch_;
  std::vector<std::vector<WorkSum>> levels_;
};

bool is_autograds(const Process& process, uint32_t thread) {
  const auto name = process.thread_names.find(thread);
  return name != process.thread_names.end() && is_autograd_thread(name->second);
}

// The thread for which autograd works, by the time from which on it does.
using Callers = std::map<uint64_t, uint32_t>;

Callers find_autograd_callers(const Process& process) {
  if (std::ranges::none_of(process.thread_names,
                           [](auto& named) { return is_autograd_thread(named.second); }))
    return {};
  std::vector<std::pair<uint64_t, uint32_t>> launches;
  for (const Track& track : process.tracks) {
    if (track.kind != TrackKind::kCalls || is_autograds(process, track.thread)) continue;
    for (const Interval& call : track.intervals) {
      if (call.link && process.at(call.link).kind == Kind::kKernel)
        launches.emplace_back(call.start_ns, track.thread);
    }
  }
  std::ranges::sort(launches);
  Callers callers;
  AutogradCaller caller;
  for (const auto& [time_ns, thread] : launches) {
    caller.note_launch(thread);
    if (callers.empty() || callers.rbegin()->second != caller.thread()) {
      callers[callers.empty() ? 0 : time_ns] = caller.thread();
    }
  }
  return callers;
}

WorkSum work_done_for(uint32_t thread, Span span, const LaunchedWork& autograd,
                      const Callers& callers) {
  WorkSum sum;
  if (callers.empty()) return autograd.during(span);  // the forward pass was not recorded
  for (auto each = std::prev(callers.upper_bound(span.start_ns));
       each != callers.end() && each->first < span.end_ns; ++each) {
    if (each->second != thread) continue;
    const uint64_t until_ns =
        std::next(each) == callers.end() ? UINT64_MAX : std::next(each)->first;
    sum.add(
        autograd.during({std::max(span.start_ns, each->first), std::min(span.end_ns, until_ns)}));
  }
  return sum;
}

Track projection_of(Process& process, uint32_t id, const std::vector<LaunchedWork>& threads,
                    const std::set<uint32_t>& with_ranges, const Callers& callers) {
  Track& ranges = process.tracks[id];
  Track projected{.kind = TrackKind::kProjected,
                  .name = "Projected: " + process.thread_label(ranges.thread),
                  .thread = ranges.thread};
  ranges.loads.resize(ranges.intervals.size());
  for (const Interval& range : ranges.intervals) {
    Load& load = ranges.loads[ranges.index_of(range)];
    const Span span{range.start_ns, range.end_ns};
    WorkSum own;
    for (const LaunchedWork& thread : threads) {
      if (thread.thread() == ranges.thread || range.kind == Kind::kStartEndRange) {
        own.add(thread.during(span));
      } else if (range.kind == Kind::kRange && is_autograds(process, thread.thread())) {
        if (!is_autograds(process, ranges.thread))
          own.add(work_done_for(ranges.thread, span, thread, callers));
      } else if (range.kind == Kind::kRange && !with_ranges.contains(thread.thread())) {
        load.other_threads_gpu_ns += thread.during(span).gpu_ns;
      }
    }
    load.launches = own.launches;
    load.gpu_ns = own.gpu_ns;
    if (own.launches == 0) continue;
    Interval& shadow = projected.intervals.emplace_back(range);
    shadow.start_ns = own.first_ns;
    shadow.end_ns = own.last_ns;
    shadow.link = {id, ranges.index_of(range)};
  }
  return projected;
}

}  // namespace

void link_calls(Process& process, const std::vector<std::pair<uint32_t, uint32_t>>& details) {
  CallIndex calls(process);
  for (uint32_t id = 0; id < process.tracks.size(); ++id) {
    Track& track = process.tracks[id];
    if (track.kind != TrackKind::kStream) continue;
    for (Interval& work : track.intervals) {
      work.link = calls.find(work.correlation);
      if (!work.link) continue;
      IntervalRef& first = process.tracks[work.link.track].intervals[work.link.index].link;
      IntervalRef place{id, track.index_of(work)};
      if (!first || work.start_ns < process.at(first).start_ns) std::swap(first, place);
      if (place) process.further_work.emplace_back(work.correlation, place);
    }
  }
  if (!std::ranges::is_sorted(process.further_work, {}, &CorrelatedInterval::first)) {
    std::ranges::stable_sort(process.further_work, {}, &CorrelatedInterval::first);
  }
  for (const auto& [correlation, detail] : details) {
    const IntervalRef place = calls.find(correlation);
    if (!place) continue;
    Interval& call = process.tracks[place.track].intervals[place.index];
    if (call.detail == 0) call.detail = detail;
  }
}

void project_ranges(Process& process, const std::set<uint32_t>& with_ranges, Span stretch) {
  const auto recorded = static_cast<uint32_t>(process.tracks.size());
  if (std::ranges::count(process.tracks, TrackKind::kRanges, &Track::kind) == 0) return;
  std::vector<LaunchedWork> threads;
  const Callers callers = find_autograd_callers(process);
  for (const Track& track : process.tracks) {
    if (track.kind != TrackKind::kCalls) continue;
    if (!threads.emplace_back(process, track, stretch).has_any()) threads.pop_back();
  }
  const uint32_t only_gpu = process.only_gpu();
  for (uint32_t id = 0; id < recorded; ++id) {
    if (process.tracks[id].kind != TrackKind::kRanges) continue;
    Track projected = projection_of(process, id, threads, with_ranges, callers);
    if (projected.intervals.empty()) continue;
    projected.gpu = only_gpu;
    projected.arrange();
    for (const Interval& shadow : projected.intervals) {
      process.tracks[id].intervals[shadow.link.index].link = {
          static_cast<uint32_t>(process.tracks.size()), projected.index_of(shadow)};
    }
    process.tracks.push_back(std::move(projected));
  }
}

}  // namespace warpglass::profile::timeline
