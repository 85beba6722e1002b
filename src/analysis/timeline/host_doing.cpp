#include "analysis/timeline/host_doing.h"

namespace warpglass::analysis::timeline {
namespace {

uint32_t launching_thread(const GapInStretch& gap) {
  return gap.work->link ? gap.process->tracks[gap.work->link.track].thread : kNone;
}

bool is_set_up_call(std::string_view name) {
  constexpr auto kParts = std::to_array<std::string_view>(
      {"ModuleLoad", "LibraryLoad", "cuLink", "cuInit", "CtxCreate", "PrimaryCtxRetain",
       "GetProcAddress", "GetDriverEntryPoint", "GetDeviceProperties", "GraphInstantiate",
       "BeginCapture", "blasCreate", "LtCreate"});
  return name == "cudnnCreate" ||
         std::ranges::any_of(kParts, [name](auto part) { return name.find(part) != name.npos; });
}

// For a gap that is too short for a sample: the line from which the calls on both its sides came.
CodeLine line_around(const Timeline& timeline, const GapInStretch& gap) {
  const IntervalRef next = gap.work->link;
  if (!next || !timeline.origin_of(gap.process->at(next)).is_python) return {};
  const Origin& after = timeline.origin_of(gap.process->at(next));
  for (uint32_t index = next.index; index-- > 0;) {
    const Origin& before = timeline.origin_of(gap.process->at({next.track, index}));
    if (!before.is_python) continue;
    return before.line == after.line     ? after.line
           : before.entry == after.entry ? after.entry
                                         : CodeLine();
  }
  return {};
}

NameId name_with_half(const std::map<NameId, uint64_t>& times, const Gap& gap) {
  for (const auto& [name, ns] : times) {
    if (2 * ns >= gap.duration_ns()) return name;
  }
  return 0;
}

}  // namespace

HostTracks::HostTracks(const Process& process)
    : calls_(tracks_of(process, TrackKind::kCalls)),
      ranges_(tracks_of(process, TrackKind::kRanges)),
      overheads_(tracks_of(process, TrackKind::kOverhead)),
      samples_(tracks_of(process, TrackKind::kOther)) {
  std::erase_if(samples_, [](const OwnedTrack& owned) {
    return owned.track->name != profile::timeline::kPythonTrack;
  });
}

bool HostTracks::sets_up(const Timeline& timeline, Span gap) const {
  // Any kernel's first launch loads it, so that alone does not make a long gap start-up.
  constexpr uint64_t kLoadingPartOfGap = 4;
  bool found = false;
  uint64_t loading_ns = 0;
  const auto look = [&](const Interval& interval) {
    if (interval.kind == Kind::kLoading) loading_ns += overlap_ns(interval, gap);
    if (found) return;
    const std::string& name = timeline.names[interval.name];
    const bool is_call = interval.kind == Kind::kCall || interval.kind == Kind::kLibraryCall;
    if (is_call && !is_set_up_call_.contains(interval.name))
      is_set_up_call_[interval.name] = is_set_up_call(name);
    found = is_call ? is_set_up_call_[interval.name] : name.starts_with("XlaCompile");
  };
  for (const auto* tracks : {&calls_, &ranges_, &overheads_}) {
    for (const OwnedTrack& owned : *tracks) owned.track->visit(gap.start_ns, gap.end_ns, look);
  }
  return found || kLoadingPartOfGap * loading_ns >= gap.duration_ns();
}

bool HostTracks::has_own_range(const Timeline& timeline, Span gap) const {
  bool found = false;
  for (const OwnedTrack& owned : ranges_) {
    owned.track->visit(gap.start_ns, gap.end_ns, [&](const Interval& range) {
      const uint64_t ns = overlap_ns(range, gap);
      found = found || (range.kind != Kind::kLibraryCall && 2 * ns >= gap.duration_ns() &&
                        10 * ns >= 9 * range.duration_ns() &&
                        !sets_up(timeline, {range.start_ns, range.end_ns}));
    });
  }
  return found;
}

std::vector<Span> HostTracks::held_up(const GapInStretch& gap) const {
  std::vector<Span> spans;
  for (const OwnedTrack& owned : overheads_) {
    if (owned.track->thread != launching_thread(gap)) continue;
    owned.track->visit(gap.start_ns, gap.end_ns, [&](const Interval& overhead) {
      if (overhead.kind == Kind::kRecording) spans.push_back({overhead.start_ns, overhead.end_ns});
    });
  }
  return spans;
}

bool was_paused_in(const Gap& gap) {
  const std::vector<Span>& pauses = gap.process->pauses;
  const auto pause = std::ranges::upper_bound(pauses, gap.start_ns, {}, &Span::end_ns);
  return pause != pauses.end() && pause->start_ns < gap.end_ns;
}

// CUPTI has no record of this. On an H200, launching a chain of 376 nodes takes 15 us unrecorded.
// Recording adds 0.8 to 1.7 us for each node, or 40 to 190 us if the graph is timed as a whole.
Span graph_recording_of(const Timeline& timeline, const Process& process, const Interval& work) {
  constexpr uint64_t kUnrecordedNs = 15'000;
  constexpr uint64_t kMostForNodeNs = 3'000;
  constexpr uint64_t kMostForWholeNs = 200'000;
  const Detail& detail = timeline.details[work.detail];
  if (detail.graph == 0 || !work.link) return {};
  const Interval& call = process.at(work.link);
  if (call.duration_ns() <= kUnrecordedNs) return {};
  const uint64_t most_ns =
      detail.is_whole_graph() ? kMostForWholeNs : kMostForNodeNs * process.count_work(call);
  const uint64_t ns = std::min(call.duration_ns() - kUnrecordedNs, most_ns);
  return {call.end_ns - ns, call.end_ns};
}

NameId HostTracks::mpi_call_in(const Timeline& timeline, const Gap& gap, uint32_t thread) const {
  const Span span = gap.own_ns() >= kLongGapNs ? gap.own : Span(gap);
  std::map<NameId, uint64_t> times;
  uint64_t all_ns = 0;
  std::pair<uint64_t, NameId> longest;
  for (const OwnedTrack& owned : ranges_) {
    if (owned.track->thread != (thread != kNone ? thread : owned.process->pid)) continue;
    owned.track->visit(span.start_ns, span.end_ns, [&](const Interval& call) {
      if (!timeline.details[call.detail].communicates) return;
      all_ns += overlap_ns(call, span);
      longest = std::max(longest, {times[call.name] += overlap_ns(call, span), call.name});
    });
  }
  return 2 * all_ns >= span.duration_ns() ? longest.second : 0;
}

HostDoing HostTracks::doing(const Timeline& timeline, GapInStretch gap) const {
  if (gap.own_ns() >= kLongGapNs) static_cast<Span&>(gap) = gap.own;
  HostDoing doing{launching_thread(gap)};
  std::map<NameId, uint64_t> in_libraries;
  bool calls_mpi = false;
  std::pair<bool, uint64_t> best{true, UINT64_MAX};
  for (const OwnedTrack& owned : ranges_) {
    const bool is_other = owned.track->thread != doing.thread;
    owned.track->visit(gap.start_ns, gap.end_ns, [&](const Interval& range) {
      const uint64_t ns = overlap_ns(range, gap);
      const std::pair distance(is_other, range.duration_ns());
      if (range.kind == Kind::kLibraryCall) {
        calls_mpi |= timeline.details[range.detail].communicates;
        if (!is_other) in_libraries[range.name] += ns;
      } else if (2 * ns >= gap.duration_ns() && distance <= best) {
        best = distance;
        doing.range = range.name;
      }
    });
  }
  std::map<NameId, uint64_t> in_calls;
  Coverage in_any_call;
  if (gap.work->link) {
    const Track& calls = gap.process->tracks[gap.work->link.track];
    calls.visit(gap.start_ns, gap.end_ns, [&](const Interval& call) {
      in_calls[call.name] += overlap_ns(call, gap);
      in_any_call.add(std::max(call.start_ns, gap.start_ns), std::min(call.end_ns, gap.end_ns));
    });
  }
  std::map<std::pair<CodeLine, bool>, uint64_t> on_lines;
  uint64_t most_ns = 0;
  for (const OwnedTrack& owned : samples_) {
    owned.track->visit(gap.start_ns, gap.end_ns, [&](const Interval& sample) {
      const Origin& origin = timeline.origin_of(sample);
      const uint64_t ns = on_lines[{origin.line, origin.in_loader}] += overlap_ns(sample, gap);
      if (ns > most_ns) most_ns = ns, doing.line = origin.line, doing.in_loader = origin.in_loader;
    });
  }
  if (most_ns == 0) doing.line = line_around(timeline, gap);
  doing.in_calls_ns = in_any_call.ns();
  const NameId mpi_call = calls_mpi ? mpi_call_in(timeline, gap, doing.thread) : 0;
  doing.in_mpi = mpi_call != 0;
  doing.call = doing.in_mpi ? mpi_call : name_with_half(in_libraries, gap);
  if (doing.call == 0) doing.call = name_with_half(in_calls, gap);
  return doing;
}

}  // namespace warpglass::analysis::timeline
