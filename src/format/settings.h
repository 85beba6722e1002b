#pragma once

#include <regex.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "format/records.h"

namespace warpglass::format {

// It is set in each process that is recorded. include/warpglass/control.h looks for it too.
constexpr const char* kProfileVariable = "WARPGLASS_PROFILE";

constexpr uint32_t kSmallestBufferKib = 32;
constexpr uint32_t kLargestBufferKib = 1 << 18;

struct MetricRequest {
  bool verdict = false;            // the set that fits in one pass
  std::vector<std::string> full;   // what the rules use; those that the chip lacks are left out
  std::vector<std::string> named;  // by the user
};

struct TimelineRequest {
  bool cpu = false;
  bool python = false;
  bool live_counters = false;
  uint32_t live_interval_ns = 0;  // 0 for the default
  bool whole_graphs = false;      // one record for each launch of a graph, and none for its nodes
  bool without_mpi = false;
};

// Which of the selected launches are captured, and where to. The timeline that is recorded
// meanwhile keeps all kernels.
struct CaptureRequest {
  enum class Choice : uint8_t {
    kNone,
    kLeading,  // a typical launch of each kernel that leads
    kEach,
    kEachShape,
    kByStep,
    kByStepWithCalls,
  };

  Choice choice = Choice::kNone;
  std::filesystem::path folder;
  uint64_t most_bytes = 0;  // of memory, in one capture
  // How long the program is held up for the end of a launch that may be waiting for it.
  uint32_t patience_ms = 3000;
  std::filesystem::path explainer;  // the program `warpglass`, for a step's `explain`

  [[nodiscard]] bool is_on() const { return choice != Choice::kNone; }
};

// What `warpglass record` asks of the collector. It travels in the environment, which reaches
// every child process too.
struct Settings {
  std::filesystem::path profile;  // absolute
  Selection selection;
  uint64_t started_ns = 0;  // the delay counts from here, by CLOCK_REALTIME, which hosts share
  uint32_t buffer_kib = 0;  // for each SM; 0 to suit the GPU
  Task task = Task::kCalls;
  MetricRequest metrics;
  uint32_t sampling_interval = 0;       // a sample every 2^(5 + this) cycles
  std::filesystem::path replay_folder;  // empty unless the program is run once for each pass
  uint32_t replay_pass = 0;
  TimelineRequest timeline;
  bool inlined = true;
  std::string inlined_functions;  // a regular expression; empty for the usual ones
  bool inlined_only_in_kernels = false;
  bool light = false;
  bool phases = false;
  std::string fold;  // these two are regular expressions; empty for none
  std::string keep;
  std::vector<std::string> probes;  // as instrument::unpack_probes() takes them
  bool auto_detach = false;
  bool kernels_end_alone = false;  // as a replay has shown, so none of them waits for another
  CaptureRequest capture;

  // What the profile is said to hold.
  [[nodiscard]] Selection recorded_selection() const;
  // All but the profile and the probes, as one line of names and values.
  [[nodiscard]] std::string encode() const;
  [[nodiscard]] std::map<std::string, std::string> as_environment() const;
  // These two throw Error if the settings are missing or wrong.
  static Settings decode(const std::filesystem::path& profile, const std::string& text);
  static Settings from_environment();
};

// A process leaves this file beside its recording if its counters need the program to run again.
constexpr const char* kRunAgainFile = ".again";

// Selects the kernels in whose demangled name, without parameters, a POSIX extended regular
// expression matches. A whole symbol or signature, copied from a report, selects its kernel too.
class KernelFilter {
 public:
  // Throws Error for a pattern that is no regular expression.
  explicit KernelFilter(std::string pattern, std::string excluded = "",
                        const char* flag = "--kernel");

  [[nodiscard]] bool selects(const std::string& symbol) const;
  [[nodiscard]] bool excludes(const std::string& symbol) const;

 private:
  struct Pattern {
    Pattern(std::string pattern, const char* flag);
    [[nodiscard]] bool matches(const std::string& symbol) const;

    std::string text;
    std::shared_ptr<regex_t> compiled;  // null if the text is empty
  };

  Pattern wanted_;
  Pattern excluded_;
};

}  // namespace warpglass::format
