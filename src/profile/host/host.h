#pragma once

#include <optional>

#include "format/host/records.h"
#include "profile/host/contexts.h"
#include "profile/part.h"
#include "profile/timeline/timeline.h"

// What `record --cpu` and `record --python` saw of the host. Times are those of the recording:
// CLOCK_MONOTONIC.
namespace warpglass::profile::host {

enum class State : uint8_t { kRunning, kWaiting, kBlocked };

struct StateSpan {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  uint32_t core = 0;  // while running
  State state = State::kRunning;
};

struct Sample {
  uint64_t time_ns = 0;
  ContextId context = kThreadStart;
};

struct BlockingCall {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  ContextId context = kThreadStart;  // its function is the call
};

// GPU work of one name that was launched from one context.
struct WorkKey {
  ContextId context = kThreadStart;
  timeline::NameId name = 0;
  timeline::Kind kind = timeline::Kind::kKernel;

  auto operator<=>(const WorkKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct WorkSum {
  uint64_t launches = 0;
  uint64_t gpu_ns = 0;
};

using Work = std::map<WorkKey, WorkSum>;

struct Thread {
  std::string name;
  uint64_t running_ns = 0;
  uint64_t waiting_ns = 0;
  uint64_t blocked_ns = 0;
  // These three are in the order of time. Without perf events, a state is the one that prevailed.
  std::vector<StateSpan> states;
  std::vector<Sample> samples;
  std::vector<BlockingCall> calls;
  Work work;
};

// One file: what one `warpglass record` saw.
struct Recording {
  std::string file_name;
  format::host::Run run;
  format::host::Lost lost;
  uint64_t stacks = 0;  // of samples, calls and launches
  uint64_t cut_stacks = 0;
  bool ended = false;
  std::string damage;  // why the rest could not be read; empty if it could

  [[nodiscard]] bool has_perf_events() const { return run.sample_period_ns != 0; }
};

struct Launch {
  uint64_t time_ns = 0;
  uint32_t correlation = 0;
  ContextId context = kThreadStart;
  uint32_t thread = 0;
};

struct Process {
  static constexpr const char* kOnlyPython = "python";  // the name of one that was not sampled

  const Recording* recording = nullptr;  // null if only its Python stacks were recorded
  uint32_t pid = 0;
  std::optional<uint32_t> rank;
  std::map<uint32_t, Thread> threads;  // by id
  std::vector<Launch> launches;        // until they are joined with their work

  // That of its first thread.
  [[nodiscard]] std::string_view name() const;
};

class Host final : public Part {
 public:
  static constexpr uint64_t kMaxEvents = 100'000'000;

  // The host has files of its own.
  void read(const format::ChunkHeader& /*header*/, format::ChunkReader& /*reader*/,
            Profile& /*profile*/) override {}
  // Reads those. If there are any, it reads the whole timeline with them, and adds the threads'
  // tracks to it.
  void finish(Profile& profile) override;

  [[nodiscard]] bool has_sampled(const timeline::Process& process) const;

  Contexts contexts;
  std::map<std::string, Recording> recordings;                    // by the file's name
  std::map<std::pair<std::string, uint32_t>, Process> processes;  // by host and id
  Work work_without_stack;
  uint64_t unseen_processes = 0;  // of the timeline, which no recorder reached
  uint64_t events = 0;
};

}  // namespace warpglass::profile::host
