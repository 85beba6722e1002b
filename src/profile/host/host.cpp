#include "profile/host/host.h"

#include <fmt/format.h>

#include <utility>

#include "profile/host/activity.h"
#include "profile/host/host_file.h"
#include "profile/profile.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::profile::host {
namespace {

using timeline::Timeline;

// Adds a track, unless all its spans ended before the timeline's start.
template <typename Span, typename Label>
void add_thread_track(timeline::Process& process, const char* name, uint32_t thread,
                      const std::vector<Span>& spans, Label label) {
  timeline::Track track{.name = name, .thread = thread};
  track.intervals.reserve(spans.size());
  for (const Span& span : spans) {
    const uint64_t start_ns = process.time_of(span.start_ns);
    const uint64_t end_ns = process.time_of(span.end_ns);
    if (end_ns <= start_ns) continue;
    const auto [text, detail] = label(span);
    track.intervals.push_back({start_ns, end_ns, text, detail});
  }
  if (!track.intervals.empty()) process.tracks.push_back(std::move(track));
}

class ThreadTracks {
 public:
  ThreadTracks(const Contexts& contexts, Timeline& timeline)
      : contexts_(contexts), timeline_(timeline) {}

  void add(const Process& process, timeline::Process& to) {
    const bool exact = process.recording->has_perf_events();
    for (const auto& [id, thread] : process.threads) {
      if (!thread.name.empty()) to.thread_names.try_emplace(id, thread.name);
      add_thread_track(to, "State", id, thread.states,
                       [&](const StateSpan& span) { return label(span, exact); });
      add_thread_track(to, "Blocking calls", id, thread.calls,
                       [&](const BlockingCall& call) { return label(call); });
    }
  }

 private:
  using Label = std::pair<timeline::NameId, uint32_t>;

  Label label(const StateSpan& span, bool exact) {
    constexpr std::array kStateNames{"running", "waiting for a core", "blocked"};
    const auto [known, is_new] = states_.try_emplace({span.state, span.core, exact});
    if (!is_new) return known->second;
    known->second.first = timeline_.names.add(
        fmt::format("{}{}", exact ? "" : "mostly ", kStateNames[static_cast<size_t>(span.state)]));
    if (span.state == State::kRunning) {
      known->second.second = timeline_.add_text_detail(fmt::format("core {}", span.core));
    }
    return known->second;
  }

  Label label(const BlockingCall& call) {
    const auto [known, is_new] = calls_.try_emplace(call.context);
    if (!is_new) return known->second;
    known->second.first = timeline_.names.add(contexts_[call.context].function->name);
    const std::string caller = caller_text(contexts_, call.context);
    if (!caller.empty()) known->second.second = timeline_.add_text_detail("called from " + caller);
    return known->second;
  }

  const Contexts& contexts_;
  Timeline& timeline_;
  std::map<std::tuple<State, uint32_t, bool>, Label> states_;
  std::unordered_map<ContextId, Label> calls_;
};

// Such as a shell, or a worker that loads data.
void add_process_without_gpu(const Process& process, uint64_t origin_ns, ThreadTracks& tracks,
                             Timeline& timeline) {
  timeline::Process added{.host = process.recording->run.host,
                          .pid = process.pid,
                          .start_ns = UINT64_MAX,
                          .origin_ns = origin_ns};
  tracks.add(process, added);
  for (const timeline::Track& track : added.tracks) {
    added.start_ns = std::min(added.start_ns, track.intervals.front().start_ns);
    added.end_ns = std::max(added.end_ns, track.intervals.back().end_ns);
  }
  if (!added.tracks.empty()) timeline.processes.push_back(std::move(added));
}

uint64_t first_host_time(const Host& host) {
  uint64_t first_ns = UINT64_MAX;
  for (const auto& [id, process] : host.processes) {
    for (const auto& [tid, thread] : process.threads) {
      if (!thread.states.empty()) first_ns = std::min(first_ns, thread.states[0].start_ns);
    }
  }
  return first_ns;
}

// The recorder outside the program cannot see cudaProfilerStart and cudaProfilerStop. A process
// without a timeline, such as a worker that loads data, has the windows of all the others of its
// host.
std::vector<timeline::Span> windows_of(const Profile& profile, const std::string& host,
                                       uint32_t pid) {
  const auto is_switched = [](const RecordedProcess& each) {
    return !each.description.selection.from_start;
  };
  if (std::ranges::none_of(profile.processes, is_switched)) return {{0, UINT64_MAX}};
  const auto& processes = timeline::outline_of(profile).processes;
  const bool has_own = std::ranges::any_of(
      processes, [&](auto& each) { return each.host == host && each.pid == pid; });
  std::map<uint64_t, uint64_t> ends_ns;  // by start
  for (const timeline::Process& process : processes) {
    if (process.host != host || (has_own && process.pid != pid)) continue;
    const auto add = [&](uint64_t start_ns, uint64_t end_ns) {
      uint64_t& known_ns = ends_ns[process.origin_ns + start_ns];
      known_ns = std::max(known_ns, process.origin_ns + end_ns);
    };
    uint64_t start_ns = process.start_ns;
    for (const timeline::Span& pause : process.pauses)
      add(std::exchange(start_ns, pause.end_ns), pause.start_ns);
    add(start_ns, process.end_ns);
  }
  std::vector<timeline::Span> windows;
  for (const auto& [start_ns, end_ns] : ends_ns) {
    if (windows.empty() || windows.back().end_ns < start_ns) windows.push_back({start_ns, end_ns});
    windows.back().end_ns = std::max(windows.back().end_ns, end_ns);
  }
  return windows;
}

}  // namespace

std::string_view Process::name() const {
  const auto first = threads.find(pid);
  return first == threads.end() || first->second.name.empty() ? std::string_view("[process]")
                                                              : first->second.name;
}

bool Host::has_sampled(const timeline::Process& process) const {
  const auto seen = processes.find({process.host, process.pid});
  return seen != processes.end() && seen->second.recording != nullptr;
}

void Host::finish(Profile& profile) {
  const Windows windows = std::bind_front(windows_of, std::cref(profile));
  for (const auto& file : format::host::list_files(profile.path))
    read_host_file(file, windows, *this);
  if (recordings.empty()) return;
  // Those that made no CUDA call have no rank.
  std::set<std::pair<std::string, uint32_t>> others;
  std::set<std::pair<std::string, uint32_t>> chosen;
  for (const RecordedProcess& each : profile.processes)
    (profile.ranks.has(each.rank()) ? chosen : others)
        .emplace(each.description.host, each.description.pid);
  std::erase_if(processes, [&](const auto& entry) {
    return !chosen.contains(entry.first) &&
           (others.contains(entry.first) || !profile.ranks.has({}));
  });
  for (auto& [id, process] : processes) {
    std::ranges::sort(process.launches, {}, [](const Launch& launch) {
      return std::pair(launch.correlation, launch.time_ns);
    });
  }

  profile.timeline = std::make_shared<timeline::WholeTimeline>(profile, *this);
  timeline::WholeTimeline& timeline = *profile.timeline;
  ThreadTracks tracks(contexts, timeline);
  std::map<std::string, uint64_t> origins_ns;
  std::set<const Process*> shown;
  for (timeline::Process& traced : timeline.processes) {
    origins_ns.try_emplace(traced.host, traced.origin_ns);
    if (!has_sampled(traced)) ++unseen_processes;
    const auto seen = processes.find({traced.host, traced.pid});
    if (seen != processes.end() && shown.insert(&seen->second).second && has_sampled(traced))
      tracks.add(seen->second, traced);
  }
  if (origins_ns.empty()) origins_ns[recordings.begin()->second.run.host] = first_host_time(*this);
  for (auto& [id, process] : processes) {
    process.launches = std::vector<Launch>();
    const auto origin = origins_ns.find(id.first);
    if (shown.contains(&process) || origin == origins_ns.end()) continue;
    add_process_without_gpu(process, origin->second, tracks, timeline);
  }
  timeline.arrange_additions();

  timeline.host_activity = [this](const timeline::Process& traced, uint32_t thread,
                                  uint64_t from_ns, uint64_t to_ns) -> std::string {
    const auto seen = processes.find({traced.host, traced.pid});
    if (seen == processes.end() || !seen->second.threads.contains(thread)) return "";
    return describe_activity(contexts, seen->second.threads.at(thread), traced.origin_ns + from_ns,
                             traced.origin_ns + to_ns);
  };
}

}  // namespace warpglass::profile::host
