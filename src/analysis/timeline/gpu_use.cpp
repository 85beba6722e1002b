#include "analysis/timeline/gpu_use.h"

#include <unordered_set>
#include <utility>

#include "analysis/timeline/host_doing.h"

namespace warpglass::analysis::timeline {
namespace {

constexpr uint64_t kLeastGapsInStretch = 32;

void keep_longest_gaps(std::vector<Gap>& gaps) {
  std::stable_sort(gaps.begin(), gaps.end(),
                   [](const Gap& a, const Gap& b) { return a.duration_ns() > b.duration_ns(); });
  gaps.resize(std::min(gaps.size(), GpuUses::kMaxLongGaps));
}

// The call that launched `gap.next` may have come after one that waited until the GPU ran dry.
const Interval* wait_before(const Gap& gap) {
  // The clocks of the host and the GPU agree to some microseconds only.
  constexpr uint64_t kClockSlackNs = 2'000;
  constexpr uint32_t kMostCallsBack = 64;
  const IntervalRef launch = gap.next->link;
  if (!launch) return nullptr;
  const std::vector<Interval>& calls = gap.process->tracks[launch.track].intervals;
  for (uint32_t back = 1; back <= std::min(launch.index, kMostCallsBack); ++back) {
    const Interval& call = calls[launch.index - back];
    if (call.end_ns + kClockSlackNs < gap.start_ns) break;
    if (call.start_ns > gap.start_ns + kClockSlackNs) continue;
    if (call.kind == Kind::kSync) return &call;
    if (!call.link) continue;
    const Interval& work = gap.process->at(call.link);
    if (work.kind == Kind::kCopy && work.end_ns <= call.end_ns) return &call;
  }
  return nullptr;
}

// Sets the gap's recording_ns and its own stretch.
void take_out(std::vector<Span> held_up, Gap& gap) {
  std::ranges::sort(held_up, {}, &Span::start_ns);
  held_up.push_back({gap.end_ns, gap.end_ns});
  uint64_t free_from_ns = gap.start_ns;
  gap.own = {gap.start_ns, gap.start_ns};
  gap.recording_ns = gap.duration_ns();
  for (const Span& span : held_up) {
    const Span free{free_from_ns, std::clamp(span.start_ns, free_from_ns, gap.end_ns)};
    gap.recording_ns -= free.duration_ns();
    if (free.duration_ns() > gap.own.duration_ns()) gap.own = free;
    free_from_ns = std::clamp(span.end_ns, free_from_ns, gap.end_ns);
  }
}

// What a GPU has done up to some time.
struct WorkDone {
  uint64_t busy_ns = 0;
  uint64_t launches = 0;
};

// Joins short gaps into stretches.
class StretchFinder {
 public:
  StretchFinder(GpuUses& uses, GpuUse& use) : uses_(uses), use_(use) {}

  void add(const Gap& gap, WorkDone before, uint64_t call_ns, bool of_graph) {
    constexpr uint64_t kLongestBreakNs = 2'000'000;
    if (gap.start_ns > open_.end_ns + kLongestBreakNs ||
        before.busy_ns > last_.busy_ns + 2 * kLongGapNs) {
      end();
    }
    if (open_.gaps++ == 0) {
      open_.start_ns = gap.start_ns;
      open_.process = gap.process;
      first_ = last_ = before;
    }
    // The gaps of several processes may come a little out of order.
    if (before.launches > last_.launches) last_ = before;
    open_.end_ns = std::max(open_.end_ns, gap.end_ns);
    open_.idle_ns += gap.own_ns();
    open_.call_ns += call_ns;
    open_.graph_launches += of_graph ? 1 : 0;
  }

  void end() {
    Stretch ended = std::exchange(open_, {});
    ended.busy_ns = last_.busy_ns - first_.busy_ns;
    ended.launches = last_.launches - first_.launches + 1;
    if (ended.gaps < kLeastGapsInStretch || 2 * ended.idle_ns < ended.busy_ns) return;
    use_.idle_ns[static_cast<size_t>(GapCause::kOther)] -= ended.idle_ns;
    use_.idle_ns[static_cast<size_t>(GapCause::kLaunch)] += ended.idle_ns;
    Stretch& sum = uses_.stretches;
    sum.gaps += ended.gaps;
    sum.launches += ended.launches;
    sum.idle_ns += ended.idle_ns;
    sum.busy_ns += ended.busy_ns;
    sum.graph_launches += ended.graph_launches;
    sum.call_ns += ended.call_ns;
    if (ended.idle_ns > uses_.worst_stretch.idle_ns) uses_.worst_stretch = ended;
  }

 private:
  GpuUses& uses_;
  GpuUse& use_;
  Stretch open_;
  WorkDone first_;
  WorkDone last_;
};

// Walks the work of one GPU. Whether a gap is start-up depends on the kernels of its process that
// follow it, so gaps wait for those.
class GapFinder {
 public:
  GapFinder(const Timeline& timeline, uint32_t gpu, GpuUses& uses)
      : timeline_(timeline), gpu_(gpu), uses_(uses), use_(uses.gpus[gpu]), stretches_(uses, use_) {}

  void walk(const std::vector<OwnedTrack>& streams) {
    std::vector<Progress*> of_stream;
    for (const OwnedTrack& stream : streams) {
      Progress& progress =
          progress_.try_emplace(stream.process->file, *stream.process).first->second;
      for (const Interval& work : stream.track->intervals) {
        if (work.kind == Kind::kKernel) progress.all.add(work.duration_ns());
      }
      of_stream.push_back(&progress);
    }
    visit_merged(streams, [&](const OwnedTrack& stream, const Interval& work) {
      if (work.kind == Kind::kCopy && timeline_.names[work.name] == "Copy host to host") return;
      add(*of_stream[&stream - streams.data()], *stream.process, work);
    });
    for (auto& [file, progress] : progress_) {
      for (const Waiting& waiting : progress.setting_up) settle(progress, waiting, false);
      for (const Waiting& waiting : progress.waiting) settle(progress, waiting, true);
    }
    stretches_.end();
    use_.processes = progress_.size();
    use_.busy_ns = busy_.ns();
    use_.kernel_ns = in_kernels_.ns();
  }

 private:
  struct Waiting {
    Gap gap;
    const Interval* last = nullptr;  // the work that ended at its start
    bool in_graph = false;
    WorkDone before;
  };

  struct Progress {
    explicit Progress(const Process& process) : host(process) {}

    HostTracks host;
    Times all;  // its kernels
    Times run;
    std::unordered_set<uint64_t> seen;  // their names, each with its graph
    std::vector<Waiting> waiting;       // for the next kernel
    std::vector<Waiting> setting_up;    // for a new one, without which the set-up was a repetition
  };

  void add(Progress& progress, const Process& process, const Interval& work) {
    const bool in_graph =
        last_ != nullptr && work.correlation != 0 && work.correlation == last_->correlation;
    if (last_ == nullptr) {
      use_.span = {work.start_ns, work.start_ns};
    } else if (work.start_ns > use_.span.end_ns) {
      const Gap gap{{use_.span.end_ns, work.start_ns}, GapCause::kOther, gpu_, &process, &work};
      progress.waiting.push_back({gap, last_, in_graph, {busy_.ns(), launches_}});
    }
    if (last_ == nullptr || work.end_ns >= use_.span.end_ns) {
      last_ = &work;
      use_.span.end_ns = work.end_ns;
    }
    launches_ += in_graph ? 0 : 1;
    busy_.add(work.start_ns, work.end_ns);
    if (work.kind == Kind::kKernel) {
      in_kernels_.add(work.start_ns, work.end_ns);
      const uint64_t graph = timeline_.details[work.detail].graph;
      settle_waiting(progress, progress.seen.insert(graph << 32 | work.name).second);
      progress.run.add(work.duration_ns());
    } else if (progress.all.count == 0) {  // a program that only copies has no start-up to tell by
      settle_waiting(progress, false);
    }
  }

  void settle_waiting(Progress& progress, bool before_new_kernel) {
    constexpr uint64_t kLeastSetUpNs = 1'000'000;
    for (const Waiting& waiting : progress.waiting) {
      if (waiting.gap.duration_ns() >= kLongGapNs &&
          progress.host.has_own_range(timeline_, waiting.gap)) {
        settle(progress, waiting, false);
      } else if (before_new_kernel && warms_up(progress, waiting.gap)) {
        settle(progress, waiting, true);
      } else if (waiting.gap.duration_ns() >= (before_new_kernel ? kLongGapNs : kLeastSetUpNs) &&
                 progress.host.sets_up(timeline_, waiting.gap)) {
        progress.setting_up.push_back(waiting);
      } else {
        settle(progress, waiting, false);
      }
    }
    progress.waiting.clear();
    if (!before_new_kernel) return;
    for (const Waiting& waiting : progress.setting_up) settle(progress, waiting, true);
    progress.setting_up.clear();
  }

  // For a gap before a kernel's first launch: whether most of the program is still to come.
  static bool warms_up(const Progress& progress, const Gap& gap) {
    constexpr uint64_t kLeastKernelsInLoop = 12;
    if (progress.run.count == 0) return true;
    return !gap.process->cut_at_start && progress.all.count >= kLeastKernelsInLoop &&
           3 * progress.run.count < progress.all.count &&
           3 * progress.run.total_ns < progress.all.total_ns;
  }

  void take_out_recording(const Progress& progress, Gap& gap) {
    gap.own = gap;
    const bool is_long = gap.duration_ns() >= kLongGapNs;
    if (is_long && was_paused_in(gap)) return take_out({gap}, gap);
    std::vector<Span> held_up = is_long ? progress.host.held_up(gap) : std::vector<Span>();
    // Most gaps come after their call has returned.
    if (gap.next->link && gap.process->at(gap.next->link).end_ns > gap.start_ns) {
      const Span graph = graph_recording_of(timeline_, *gap.process, *gap.next);
      if (graph.duration_ns() != 0) held_up.push_back(graph);
      uses_.graph_recording_ns += overlap_ns(graph, gap);
    }
    if (!held_up.empty()) take_out(std::move(held_up), gap);
  }

  void settle(const Progress& progress, const Waiting& waiting, bool is_start_up) {
    Gap gap = waiting.gap;
    take_out_recording(progress, gap);
    const bool is_long = gap.own_ns() >= kLongGapNs;
    const Interval* const call = gap.next->link ? &gap.process->at(gap.next->link) : nullptr;
    const bool came_late = call == nullptr || call->end_ns > gap.start_ns + gap.duration_ns() / 2;
    if (!waiting.in_graph) gap.wait = wait_before(gap);
    if (gap.own_ns() == 0) {
      gap.cause = GapCause::kRecording;
    } else if (is_start_up) {
      gap.cause = GapCause::kStartUp;
    } else if (is_long && came_late && !waiting.in_graph) {
      gap.cause = GapCause::kHost;
      ++uses_.host_gaps;
    } else if (is_long) {
      uses_.unstarted_ns += gap.own_ns();
    } else if (gap.recording_ns > gap.own_ns()) {
      gap.cause = GapCause::kOther;  // what is left is too uncertain for a finding
    } else if (gap.wait != nullptr) {
      gap.cause = GapCause::kSync;
      add_sync(gap, waiting);
    } else if (!waiting.in_graph && 4 * gap.own_ns() >= waiting.last->duration_ns()) {
      if (call != nullptr) uses_.late_launch_ns[timeline_.origin_of(*call).entry] += gap.own_ns();
      const uint64_t call_ns = call != nullptr ? call->duration_ns() : 0;
      stretches_.add(gap, waiting.before, call_ns - std::min(call_ns, gap.recording_ns),
                     timeline_.details[gap.next->detail].graph != 0);
    }
    use_.idle_ns[static_cast<size_t>(gap.cause)] += gap.own_ns();
    use_.idle_ns[static_cast<size_t>(GapCause::kRecording)] += gap.recording_ns;
    if (gap.duration_ns() < kLongGapNs) return;
    if (!is_long) gap.cause = GapCause::kRecording;  // which alone made it long
    uses_.long_gaps.push_back(gap);
    if (uses_.long_gaps.size() == 4 * GpuUses::kMaxLongGaps) keep_longest_gaps(uses_.long_gaps);
  }

  void add_sync(const Gap& gap, const Waiting& waiting) {
    SyncCost& cost = uses_.syncs[gap.wait->name];
    if (gap.own_ns() > cost.gaps.max_ns) cost.longest = gap;
    cost.gaps.add(gap.own_ns());
    cost.origins[&timeline_.origin_of(*gap.wait)].add(gap.own_ns());
    const uint64_t busy_ns = waiting.before.busy_ns;
    if (busy_ns <= std::exchange(busy_at_sync_ns_, busy_ns) + 10 * gap.own_ns()) {
      cost.dense_ns += gap.own_ns();
    }
    const Interval& last = *waiting.last;
    if (last.kind == Kind::kCopy && timeline_.names[last.name].ends_with("to host")) {
      ++cost.after_results;
    }
  }

  const Timeline& timeline_;
  uint32_t gpu_;
  GpuUses& uses_;
  GpuUse& use_;
  StretchFinder stretches_;
  std::map<uint32_t, Progress> progress_;  // by file
  Coverage busy_;
  Coverage in_kernels_;
  uint64_t launches_ = 0;
  uint64_t busy_at_sync_ns_ = 0;
  const Interval* last_ = nullptr;
};

}  // namespace

GpuUses find_gpu_uses(const Timeline& timeline) {
  std::vector<std::vector<OwnedTrack>> streams(timeline.gpus.size());
  for (const Process& process : timeline.processes) {
    for (const OwnedTrack& stream : tracks_of(process, TrackKind::kStream)) {
      streams[stream.track->gpu].push_back(stream);
    }
  }
  GpuUses uses;
  uses.gpus.resize(streams.size());
  for (uint32_t gpu = 0; gpu < streams.size(); ++gpu) {
    GapFinder(timeline, gpu, uses).walk(streams[gpu]);
    const GpuUse& use = uses.gpus[gpu];
    uses.all.span.end_ns += use.span.duration_ns();
    uses.all.busy_ns += use.busy_ns;
    uses.all.kernel_ns += use.kernel_ns;
    uses.all.processes = std::max(uses.all.processes, use.processes);
    for (size_t cause = 0; cause < kGapCauses; ++cause)
      uses.all.idle_ns[cause] += use.idle_ns[cause];
  }
  keep_longest_gaps(uses.long_gaps);
  return uses;
}

std::string_view cause_name(GapCause cause) {
  constexpr std::array<std::string_view, kGapCauses> kNames{"start_up", "recording", "host",
                                                            "sync",     "launch",    "other"};
  return kNames[static_cast<size_t>(cause)];
}

}  // namespace warpglass::analysis::timeline
