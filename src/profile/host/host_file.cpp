#include "profile/host/host_file.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "profile/host/stack_names.h"

namespace warpglass::profile::host {
namespace {

using format::host::Event;

// One look at /proc: how long a thread ran since the one before.
struct Poll {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint64_t running_ns = 0;
};

// A hypervisor takes a core away with no context switch, so only /proc leaves that time out. The
// first and last polls are not used: --delay and --duration may have cut them.
uint64_t stolen_ns(const std::vector<StateSpan>& states, std::span<const Poll> polls) {
  constexpr uint64_t kLongestLagNs = 20'000'000;  // /proc is brought up to date at ticks
  if (polls.size() < 3) return 0;
  polls = polls.subspan(1, polls.size() - 2);
  uint64_t on_core_ns = 0;
  for (const StateSpan& span : states) {
    const uint64_t start_ns = std::max(span.start_ns, polls.front().start_ns);
    const uint64_t end_ns = std::min(span.end_ns, polls.back().end_ns);
    if (span.state == State::kRunning && start_ns < end_ns) on_core_ns += end_ns - start_ns;
  }
  for (const Poll& poll : polls) on_core_ns -= std::min(on_core_ns, poll.running_ns);
  return on_core_ns > kLongestLagNs ? on_core_ns : 0;
}

class HostFileReader {
 public:
  HostFileReader(Host& host, Recording& recording, const Windows& windows)
      : host_(host), recording_(recording), find_windows_(windows) {}

  // They stand last, and are needed first.
  void read_symbols(format::ChunkReader reader) {
    while (const auto header = reader.next()) {
      if (header->type != format::ChunkType::kHostSymbols) continue;
      names_.add(format::host::decode_symbols(reader.payload()));
    }
  }

  void read_rest(format::ChunkReader reader) {
    while (const auto header = reader.next()) {
      if (header->type == format::ChunkType::kHostRun) {
        recording_.run = format::host::decode_run(reader.payload());
      } else if (header->type == format::ChunkType::kHostDefinitions) {
        add(format::host::decode_definitions(reader.payload()));
      } else if (header->type == format::ChunkType::kHostEvents) {
        for (const Event& event : format::host::decode_events(reader.payload()))
          add_within_windows(event);
      } else if (header->type == format::ChunkType::kHostLost) {
        recording_.lost = format::host::decode_lost(reader.payload());
      } else if (header->type == format::ChunkType::kEnd) {
        recording_.ended = true;
      }
    }
    if (!reader.problem().empty()) throw Error(reader.problem());
  }

  void finish() {
    for (auto& [id, seen] : threads_) {
      Thread& thread = *seen.thread;
      thread.name = thread_names_[id];
      std::ranges::sort(thread.states, {}, &StateSpan::start_ns);
      std::ranges::sort(thread.samples, {}, &Sample::time_ns);
      std::ranges::sort(thread.calls, {}, &BlockingCall::start_ns);
      // To perf events, a thread that was woken and waits for a core is still blocked.
      const uint64_t unseen_ns =
          std::min(seen.polled_waiting_ns - std::min(seen.polled_waiting_ns, thread.waiting_ns),
                   thread.blocked_ns);
      thread.waiting_ns += unseen_ns;
      thread.blocked_ns -= unseen_ns;
      const uint64_t taken_ns = stolen_ns(thread.states, seen.polls);
      thread.waiting_ns += taken_ns;
      thread.running_ns -= taken_ns;
    }
  }

 private:
  using ThreadId = std::pair<uint32_t, uint32_t>;
  struct SeenThread {
    Process* process = nullptr;
    Thread* thread = nullptr;
    uint64_t polled_waiting_ns = 0;
    std::vector<Poll> polls;  // beside perf events
  };

  SeenThread& thread_of(const Event& event) {
    SeenThread& seen = threads_[{event.pid, event.tid}];
    if (seen.thread != nullptr) return seen;
    Process first{&recording_, event.pid};
    seen.process =
        &host_.processes.try_emplace({recording_.run.host, event.pid}, first).first->second;
    seen.thread = &seen.process->threads[event.tid];
    return seen;
  }

  void add(const format::host::Definitions& definitions) {
    names_.add(definitions);
    for (const auto& [pid, tid, name] : definitions.threads) thread_names_[{pid, tid}] = name;
  }

  const StackNames::Named& stack_of(const Event& event) {
    const StackNames::Named& named = names_[event.stack];
    ++recording_.stacks;
    if (named.is_cut) ++recording_.cut_stacks;
    return named;
  }

  static void add_state(Thread& thread, const Event& event, State state, uint64_t& total_ns) {
    thread.states.push_back({event.start_ns, event.end_ns(), event.core, state});
    total_ns += event.duration_ns;
  }

  static void add_usage(Thread& thread, const Event& event) {
    const std::array times_ns{event.running_ns, event.waiting_ns,
                              event.duration_ns - event.running_ns - event.waiting_ns};
    thread.running_ns += times_ns[0];
    thread.waiting_ns += times_ns[1];
    thread.blocked_ns += times_ns[2];
    const auto state = static_cast<State>(std::ranges::max_element(times_ns) - times_ns.begin());
    const uint32_t core = state == State::kRunning ? event.core : 0;
    StateSpan* const last = thread.states.empty() ? nullptr : &thread.states.back();
    if (last != nullptr && last->state == state && last->core == core &&
        last->end_ns == event.start_ns) {
      last->end_ns = event.end_ns();
    } else {
      thread.states.push_back({event.start_ns, event.end_ns(), core, state});
    }
  }

  void add_within_windows(const Event& event) {
    const auto [known, is_new] = windows_.try_emplace(event.pid);
    std::vector<timeline::Span>& windows = known->second;
    if (is_new) windows = find_windows_(recording_.run.host, event.pid);
    for (auto window =
             std::ranges::upper_bound(windows, event.start_ns, {}, &timeline::Span::end_ns);
         window != windows.end() && window->start_ns <= event.end_ns(); ++window) {
      if (const auto part = event.within(window->start_ns, window->end_ns)) add(*part);
    }
  }

  void add(const Event& event) {
    if (++host_.events > Host::kMaxEvents) fail("only {} host events are read", Host::kMaxEvents);
    SeenThread& seen = thread_of(event);
    Thread& thread = *seen.thread;
    switch (event.kind) {
      case Event::Kind::kRunning:
        return add_state(thread, event, State::kRunning, thread.running_ns);
      case Event::Kind::kWaiting:
        return add_state(thread, event, State::kWaiting, thread.waiting_ns);
      case Event::Kind::kBlocked:
        return add_state(thread, event, State::kBlocked, thread.blocked_ns);
      case Event::Kind::kUsage:
        seen.polled_waiting_ns += event.waiting_ns;
        if (!recording_.has_perf_events()) return add_usage(thread, event);
        return seen.polls.push_back({event.start_ns, event.end_ns(), event.running_ns});
      case Event::Kind::kSample:
        return thread.samples.push_back({event.start_ns, stack_of(event).context});
      case Event::Kind::kCall: {
        const ContextId context = stack_of(event).context;
        if (context == kThreadStart) fail("a blocking call has no name");
        return thread.calls.push_back({event.start_ns, event.end_ns(), context});
      }
      case Event::Kind::kLaunch:
        return seen.process->launches.push_back(
            {event.start_ns, event.correlation, stack_of(event).launcher, event.tid});
    }
  }

  Host& host_;
  Recording& recording_;
  const Windows& find_windows_;
  std::map<uint32_t, std::vector<timeline::Span>> windows_;  // by process
  StackNames names_{host_.contexts};
  std::map<ThreadId, SeenThread> threads_;
  std::map<ThreadId, std::string> thread_names_;
};

}  // namespace

void read_host_file(const std::filesystem::path& path, const Windows& windows, Host& host) {
  Recording& recording = host.recordings[path.filename()];
  recording.file_name = path.filename();
  HostFileReader reader(host, recording, windows);
  // Damaged symbols cost only the names.
  for (const auto pass : {&HostFileReader::read_symbols, &HostFileReader::read_rest}) {
    try {
      (reader.*pass)(format::ChunkReader(path));
    } catch (const Error& error) {
      recording.damage = error.what();
    }
  }
  reader.finish();
}

}  // namespace warpglass::profile::host
