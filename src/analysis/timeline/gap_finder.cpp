#include "analysis/timeline/gap_finder.h"

#include <utility>

#include "analysis/timeline/host_doing.h"
#include "base/flat_map.h"

namespace warpglass::analysis::timeline {
namespace {

constexpr uint64_t kLeastGapsInBurst = 32;

// The call that launched the gap's work may have come after one that waited until the GPU ran dry.
const Interval* wait_before(const GapInStretch& gap) {
  // The clocks of the host and the GPU agree to some microseconds only.
  constexpr uint64_t kClockSlackNs = 2'000;
  constexpr uint32_t kMostCallsBack = 64;
  const IntervalRef launch = gap.work->link;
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

}  // namespace

// What a GPU has done up to some time.
struct WorkDone {
  uint64_t busy_ns = 0;
  uint64_t launches = 0;
};

// Joins short gaps into bursts.
class BurstFinder {
 public:
  BurstFinder(GpuUses& uses, GpuUse& use) : uses_(uses), use_(use) {}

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
    LaunchBurst ended = std::exchange(open_, {});
    ended.busy_ns = last_.busy_ns - first_.busy_ns;
    ended.launches = last_.launches - first_.launches + 1;
    if (ended.gaps < kLeastGapsInBurst || 2 * ended.idle_ns < ended.busy_ns) return;
    use_.idle_ns[static_cast<size_t>(GapCause::kOther)] -= ended.idle_ns;
    use_.idle_ns[static_cast<size_t>(GapCause::kLaunch)] += ended.idle_ns;
    uses_.bursts.add(ended);
    if (ended.idle_ns > uses_.worst_burst.idle_ns) uses_.worst_burst = ended;
  }

 private:
  GpuUses& uses_;
  GpuUse& use_;
  LaunchBurst open_;
  WorkDone first_;
  WorkDone last_;
};

// For one GPU. Whether a gap is start-up depends on the kernels of its process that follow it, so
// gaps wait for those, with all that their own stretch told of them.
class GpuUseFinder::GapFinder {
 public:
  GapFinder(const Timeline& timeline, uint32_t gpu, GpuUses& uses, std::vector<Delay>& delays,
            const KernelsOnGpus& known)
      : timeline_(timeline),
        known_(known),
        uses_(uses),
        delays_(delays),
        use_{gpu},
        bursts_(uses, use_) {}

  void walk(const std::vector<OwnedTrack>& streams, double part_read) {
    users_.clear();
    for (const Process& process : timeline_.processes) {
      if (std::ranges::any_of(process.gpus, [&](auto& gpu) { return gpu.second == use_.gpu; }))
        users_.emplace_back(process);
    }
    std::vector<Progress*> of_stream;
    for (const OwnedTrack& stream : streams) {
      Progress& progress = progress_[stream.process->file];
      if (of_stream.empty() || of_stream.back() != &progress)
        progress.host.emplace(*stream.process);
      for (const Interval& work : timeline_.in_stretch(*stream.track)) {
        if (work.kind == Kind::kKernel) progress.read.add(work.duration_ns());
      }
      const auto known = known_.find({use_.gpu, stream.process->file});
      const auto guess = [part_read](uint64_t read) {
        return part_read < 1 ? static_cast<uint64_t>(static_cast<double>(read) / part_read) : read;
      };
      progress.all = known != known_.end()
                         ? known->second
                         : Times{guess(progress.read.count), guess(progress.read.total_ns)};
      of_stream.push_back(&progress);
    }
    visit_merged(timeline_, streams, [&](const OwnedTrack& stream, const Interval& work) {
      if (work.kind == Kind::kCopy && timeline_.names[work.name] == "Copy host to host") return;
      add(*of_stream[&stream - streams.data()], *stream.process, work);
    });
  }

  // Gives whether the guesses have led to the same as the true numbers would.
  bool count_kernels(KernelsOnGpus& kernels) const {
    bool was_right = true;
    for (const auto& [file, progress] : progress_) {
      kernels[{use_.gpu, file}] = progress.read;
      was_right &= !progress.seemed_only_to_copy || progress.read.count == 0;
      for (const auto& [run, seemed_early] : progress.judged)
        was_right &= is_early(run, progress.read) == seemed_early;
    }
    return was_right;
  }

  GpuUse finish() {
    for (auto& [file, progress] : progress_) {
      for (const Waiting& waiting : progress.setting_up) settle(waiting, false);
      for (const Waiting& waiting : progress.waiting) settle(waiting, true);
    }
    bursts_.end();
    for (size_t origin = 0; origin < late_launch_ns_.size(); ++origin) {
      if (late_launch_ns_[origin] != 0)
        uses_.late_launch_ns[timeline_.origins[origin].entry] += late_launch_ns_[origin];
    }
    use_.processes = progress_.size();
    use_.busy_ns = busy_.ns();
    use_.kernel_ns = in_kernels_.ns();
    return use_;
  }

 private:
  struct Waiting {
    GapInStretch gap;  // its work may be gone
    WorkDone before;
    uint64_t last_ns = 0;  // the length of the work that ended at its start
    uint64_t call_ns = 0;  // these two are of the call that launched the work at its end
    std::optional<uint32_t> call_origin;
    uint32_t wait_origin = 0;
    bool after_result = false;  // the last work was a copy to the host
    bool in_graph = false;
    bool before_graph = false;
    bool came_late = false;
    bool has_own_range = false;
    bool sets_up = false;
  };

  struct Progress {
    std::optional<HostTracks> host;  // of the stretch
    Times read;                      // its kernels, up to the stretch's end
    Times all;                       // known, or guessed from those
    Times run;
    std::vector<std::pair<Times, bool>> judged;  // each `run` that was held against `all`
    bool seemed_only_to_copy = false;
    FlatSet seen;                     // their names, each with its graph
    std::vector<Waiting> waiting;     // for the next kernel
    std::vector<Waiting> setting_up;  // for a new one, without which the set-up was a repetition
  };

  static constexpr uint64_t kLeastSetUpNs = 1'000'000;
  // A program that goes on with copies alone has not ended.
  static constexpr size_t kMostWaiting = 16'384;

  void add(Progress& progress, const Process& process, const Interval& work) {
    const bool in_graph = last_ && work.correlation != 0 && work.correlation == last_->correlation;
    const bool is_kernel = work.kind == Kind::kKernel;
    const uint64_t graph = timeline_.details[work.detail].graph;
    const bool is_new = is_kernel && progress.seen.insert(graph << 32 | work.name).second;
    if (!last_) {
      use_.span = {work.start_ns, work.start_ns};
    } else if (work.start_ns > use_.span.end_ns) {
      static constexpr Waiting kBlank;  // to copy it is quicker than to clear so many bytes
      Waiting& waiting = progress.waiting.emplace_back(kBlank);
      waiting.gap.process = &process;
      waiting.gap.work = &work;
      waiting.in_graph = in_graph;
      waiting.before_graph = graph != 0;
      describe(*progress.host, is_new || !is_kernel, waiting);
    }
    if (!last_ || work.end_ns >= use_.span.end_ns) {
      last_ = work;
      use_.span.end_ns = work.end_ns;
    }
    launches_ += in_graph ? 0 : 1;
    busy_.add(work.start_ns, work.end_ns);
    if (is_kernel) {
      in_kernels_.add(work.start_ns, work.end_ns);
      settle_waiting(progress, is_new);
      progress.run.add(work.duration_ns());
    } else if (progress.all.count == 0 || progress.waiting.size() == kMostWaiting) {
      progress.seemed_only_to_copy |= progress.all.count == 0;
      settle_waiting(progress, false);  // a program that only copies has no start-up to tell by
    }
  }

  void describe(const HostTracks& host, bool may_precede_new_kernel, Waiting& waiting) {
    GapInStretch& gap = waiting.gap;
    gap.start_ns = gap.own.start_ns = use_.span.end_ns;
    gap.end_ns = gap.own.end_ns = gap.work->start_ns;
    gap.gpu = use_.gpu;
    gap.next = gap.work->name;
    take_out_recording(host, gap);
    const Interval* const call = gap.work->link ? &gap.process->at(gap.work->link) : nullptr;
    waiting.before = {busy_.ns(), launches_};
    waiting.last_ns = last_->duration_ns();
    waiting.after_result =
        last_->kind == Kind::kCopy && timeline_.names[last_->name].ends_with("to host");
    waiting.came_late = call == nullptr || call->end_ns > gap.start_ns + gap.duration_ns() / 2;
    if (call != nullptr) {
      waiting.call_ns = call->duration_ns();
      waiting.call_origin = timeline_.details[call->detail].origin;
    }
    if (const Interval* const wait = waiting.in_graph ? nullptr : wait_before(gap)) {
      gap.wait = wait->name;
      waiting.wait_origin = timeline_.details[wait->detail].origin;
    }
    if (gap.duration_ns() >= kLongGapNs) {
      gap.doing = host.doing(timeline_, gap);
      if (!gap.doing.in_mpi && users_.size() > 2) look_at_other_ranks(gap);
      waiting.has_own_range = host.has_own_range(timeline_, gap);
      waiting.sets_up = (may_precede_new_kernel || gap.duration_ns() >= kLeastSetUpNs) &&
                        host.sets_up(timeline_, gap);
    }
  }

  // The late rank itself may be the first to launch again on a GPU that several share.
  void look_at_other_ranks(Gap& gap) const {
    size_t in_mpi = 0;
    NameId function = 0;
    for (const HostTracks& user : users_) {
      if (const NameId call = user.mpi_call_in(timeline_, gap, kNone)) ++in_mpi, function = call;
    }
    if (2 * in_mpi <= users_.size()) return;
    gap.doing.in_mpi = true;
    gap.doing.call = function;
  }

  void settle_waiting(Progress& progress, bool before_new_kernel) {
    for (const Waiting& waiting : progress.waiting) {
      if (waiting.has_own_range) {
        settle(waiting, false);
      } else if (before_new_kernel && warms_up(progress, waiting.gap)) {
        settle(waiting, true);
      } else if (waiting.sets_up &&
                 (before_new_kernel || waiting.gap.duration_ns() >= kLeastSetUpNs) &&
                 progress.setting_up.size() < kMostWaiting) {
        progress.setting_up.push_back(waiting);
      } else {
        settle(waiting, false);
      }
    }
    progress.waiting.clear();
    if (!before_new_kernel) return;
    for (const Waiting& waiting : progress.setting_up) settle(waiting, true);
    progress.setting_up.clear();
  }

  static bool is_early(const Times& run, const Times& all) {
    constexpr uint64_t kLeastKernelsInLoop = 12;
    return all.count >= kLeastKernelsInLoop && 3 * run.count < all.count &&
           3 * run.total_ns < all.total_ns;
  }

  // For a gap before a kernel's first launch: whether most of the program is still to come.
  static bool warms_up(Progress& progress, const Gap& gap) {
    if (progress.run.count == 0) return true;
    return !gap.process->cut_at_start &&
           progress.judged.emplace_back(progress.run, is_early(progress.run, progress.all)).second;
  }

  void take_out_recording(const HostTracks& host, GapInStretch& gap) {
    const bool is_long = gap.duration_ns() >= kLongGapNs;
    if (is_long && was_paused_in(gap)) return take_out({gap}, gap);
    std::vector<Span> held_up = is_long ? host.held_up(gap) : std::vector<Span>();
    // Most gaps come after their call has returned.
    if (gap.work->link && gap.process->at(gap.work->link).end_ns > gap.start_ns) {
      const Span graph = graph_recording_of(timeline_, *gap.process, *gap.work);
      if (graph.duration_ns() != 0) held_up.push_back(graph);
      uses_.graph_recording_ns += overlap_ns(graph, gap);
    }
    if (!held_up.empty()) take_out(std::move(held_up), gap);
  }

  void settle(const Waiting& waiting, bool is_start_up) {
    const Gap& gap = waiting.gap;
    const bool is_long = gap.own_ns() >= kLongGapNs;
    GapCause cause = GapCause::kOther;
    if (gap.own_ns() == 0) {
      cause = GapCause::kRecording;
    } else if (is_start_up) {
      cause = GapCause::kStartUp;
    } else if (is_long && waiting.came_late && !waiting.in_graph) {
      cause = gap.doing.in_mpi ? GapCause::kMpi : GapCause::kHost;
    } else if (is_long) {
      uses_.unstarted_ns += gap.own_ns();
    } else if (gap.recording_ns > gap.own_ns()) {
      // What is left is too uncertain for a finding.
    } else if (gap.wait != 0) {
      cause = GapCause::kSync;
      add_sync(waiting);
    } else if (!waiting.in_graph && 4 * gap.own_ns() >= waiting.last_ns) {
      if (waiting.call_origin) {
        late_launch_ns_.resize(timeline_.origins.size());
        late_launch_ns_[*waiting.call_origin] += gap.own_ns();
      }
      bursts_.add(gap, waiting.before,
                  waiting.call_ns - std::min(waiting.call_ns, gap.recording_ns),
                  waiting.before_graph);
    }
    use_.idle_ns[static_cast<size_t>(cause)] += gap.own_ns();
    use_.idle_ns[static_cast<size_t>(GapCause::kRecording)] += gap.recording_ns;
    // The recording alone may have made it long.
    if (gap.duration_ns() >= kLongGapNs) add_long(gap, is_long ? cause : GapCause::kRecording);
  }

  void add_long(Gap gap, GapCause cause) {
    gap.cause = cause;
    uses_.add_long_gap(gap);
    if (gap.recording_ns != 0) delays_.push_back({{gap, gap.process}, gap.recording_ns});
    if (cause != GapCause::kHost && cause != GapCause::kMpi) return;
    const HostDoing& doing = gap.doing;
    const uint64_t ns = gap.own_ns();
    GapGroup& group = cause == GapCause::kMpi ? uses_.mpi_gaps[doing.call]
                      : doing.line.line != 0  ? uses_.host_gaps[{0, 0, doing.line}]
                                              : uses_.host_gaps[{doing.range, doing.call, {}}];
    group.add({{1, ns, ns, ns}, gap, doing.in_calls_ns, gap.wait != 0 ? 1U : 0U});
  }

  void add_sync(const Waiting& waiting) {
    const Gap& gap = waiting.gap;
    SyncCost& cost = uses_.syncs[gap.wait];
    if (gap.own_ns() > cost.gaps.max_ns) cost.longest = {gap, gap.process};
    cost.gaps.add(gap.own_ns());
    cost.origins[waiting.wait_origin].add(gap.own_ns());
    const uint64_t busy_ns = waiting.before.busy_ns;
    if (busy_ns <= std::exchange(busy_at_sync_ns_, busy_ns) + 10 * gap.own_ns()) {
      cost.dense_ns += gap.own_ns();
    }
    cost.after_results += waiting.after_result ? 1 : 0;
  }

  const Timeline& timeline_;
  const KernelsOnGpus& known_;
  GpuUses& uses_;
  std::vector<Delay>& delays_;
  GpuUse use_;
  BurstFinder bursts_;
  std::vector<HostTracks> users_;          // of the GPU, in the stretch
  std::map<uint32_t, Progress> progress_;  // by file
  std::vector<uint64_t> late_launch_ns_;   // by origin
  Coverage busy_;
  Coverage in_kernels_;
  uint64_t launches_ = 0;
  uint64_t busy_at_sync_ns_ = 0;
  std::optional<Interval> last_;
};

GpuUseFinder::GpuUseFinder(KernelsOnGpus known) : known_(std::move(known)) {}
GpuUseFinder::~GpuUseFinder() = default;

void GpuUseFinder::add_stretch(const Timeline& timeline, double progress) {
  std::map<uint32_t, std::vector<OwnedTrack>> streams;
  for (const Process& process : timeline.processes) {
    for (const OwnedTrack& stream : tracks_of(process, TrackKind::kStream))
      streams[stream.track->gpu].push_back(stream);
  }
  for (const auto& [gpu, of_gpu] : streams) {
    std::unique_ptr<GapFinder>& finder = by_gpu_[gpu];
    if (!finder) finder = std::make_unique<GapFinder>(timeline, gpu, uses_, delays, known_);
    finder->walk(of_gpu, progress);
  }
}

std::optional<KernelsOnGpus> GpuUseFinder::correction() const {
  KernelsOnGpus kernels;
  bool was_right = true;
  for (const auto& [gpu, finder] : by_gpu_) was_right &= finder->count_kernels(kernels);
  return was_right || !known_.empty() ? std::nullopt : std::optional(kernels);
}

GpuUses GpuUseFinder::finish() {
  for (const auto& [gpu, finder] : by_gpu_) uses_.gpus.push_back(finder->finish());
  if (uses_.long_gaps.size() > GpuUses::kMaxLongGaps) uses_.keep_longest_gaps();
  return std::move(uses_);
}

}  // namespace warpglass::analysis::timeline
