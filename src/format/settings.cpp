#include "format/settings.h"

#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <charconv>
#include <sstream>

#include "base/error.h"
#include "base/names.h"
#include "base/process.h"

namespace warpglass::format {
namespace {

constexpr const char* kProfile = "WARPGLASS_PROFILE";
constexpr const char* kKernel = "WARPGLASS_KERNEL";
constexpr const char* kLaunchSkip = "WARPGLASS_LAUNCH_SKIP";
constexpr const char* kLaunchCount = "WARPGLASS_LAUNCH_COUNT";
constexpr const char* kSampleBlocks = "WARPGLASS_SAMPLE_BLOCKS";
constexpr const char* kRingSlots = "WARPGLASS_RING_SLOTS";
constexpr const char* kExclude = "WARPGLASS_EXCLUDE";
constexpr const char* kFromStart = "WARPGLASS_FROM_START";
constexpr const char* kTask = "WARPGLASS_TASK";
constexpr const char* kVerdictMetrics = "WARPGLASS_VERDICT_METRICS";
constexpr const char* kFullMetrics = "WARPGLASS_FULL_METRICS";
constexpr const char* kNamedMetrics = "WARPGLASS_NAMED_METRICS";
constexpr const char* kSamplingInterval = "WARPGLASS_SAMPLING_INTERVAL";
constexpr const char* kReplayFolder = "WARPGLASS_REPLAY_FOLDER";
constexpr const char* kReplayPass = "WARPGLASS_REPLAY_PASS";
constexpr const char* kCpu = "WARPGLASS_CPU";
constexpr const char* kLiveCounters = "WARPGLASS_LIVE_COUNTERS";
constexpr const char* kDelay = "WARPGLASS_DELAY_NS";
constexpr const char* kDuration = "WARPGLASS_DURATION_NS";
constexpr const char* kStarted = "WARPGLASS_STARTED_NS";
constexpr const char* kLiveInterval = "WARPGLASS_LIVE_INTERVAL_NS";
constexpr const char* kWholeGraphs = "WARPGLASS_WHOLE_GRAPHS";
constexpr const char* kInlined = "WARPGLASS_INLINED";
constexpr const char* kInlinedFunctions = "WARPGLASS_INLINED_FUNCTIONS";
constexpr const char* kProbes = "WARPGLASS_PROBES";
constexpr const char* kAutoDetach = "WARPGLASS_AUTO_DETACH";

[[noreturn]] void fail_setting(const char* name) {
  fail("{} is missing or wrong.\n  Start the program with `warpglass record`.", name);
}

template <typename Number = uint32_t>
Number number_setting(const char* name) {
  const std::string text = environment_value(name);
  Number number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    fail_setting(name);
  }
  return number;
}

std::vector<std::string> list_setting(const char* name, char separator = ',') {
  std::istringstream text(environment_value(name));
  std::vector<std::string> items;
  for (std::string item; std::getline(text, item, separator);) items.push_back(item);
  return items;
}

}  // namespace

std::map<std::string, std::string> Settings::as_environment() const {
  return {{kProfile, profile},
          {kKernel, selection.kernel},
          {kLaunchSkip, std::to_string(selection.launch_skip)},
          {kLaunchCount, std::to_string(selection.launch_count)},
          {kSampleBlocks, std::to_string(selection.sample_blocks)},
          {kRingSlots, std::to_string(ring_slots)},
          {kExclude, selection.exclude},
          {kNvtxRangeVariable, selection.nvtx},
          {kFromStart, selection.from_start ? "1" : "0"},
          {kTask, std::to_string(static_cast<uint32_t>(task))},
          {kVerdictMetrics, metrics.verdict ? "1" : "0"},
          {kFullMetrics, fmt::to_string(fmt::join(metrics.full, ","))},
          {kNamedMetrics, fmt::to_string(fmt::join(metrics.named, ","))},
          {kSamplingInterval, std::to_string(sampling_interval)},
          {kReplayFolder, replay_folder},
          {kReplayPass, std::to_string(replay_pass)},
          {kCpu, timeline.cpu ? "1" : "0"},
          {kLiveCounters, timeline.live_counters ? "1" : "0"},
          {kDelay, std::to_string(timeline.delay_ns)},
          {kDuration, std::to_string(timeline.duration_ns)},
          {kStarted, std::to_string(timeline.started_ns)},
          {kLiveInterval, std::to_string(timeline.live_interval_ns)},
          {kWholeGraphs, timeline.whole_graphs ? "1" : "0"},
          {kInlined, inlined ? "1" : "0"},
          {kInlinedFunctions, inlined_functions},
          {kProbes, fmt::to_string(fmt::join(probes, "\n"))},
          {kAutoDetach, auto_detach ? "1" : "0"}};
}

Settings Settings::from_environment() {
  Settings settings{
      environment_value(kProfile),
      {environment_value(kKernel), number_setting(kLaunchSkip), number_setting(kLaunchCount),
       number_setting(kSampleBlocks), environment_value(kExclude),
       environment_value(kNvtxRangeVariable), number_setting(kFromStart) != 0},
      number_setting(kRingSlots),
      static_cast<Task>(number_setting(kTask)),
      {number_setting(kVerdictMetrics) != 0, list_setting(kFullMetrics),
       list_setting(kNamedMetrics)},
      number_setting(kSamplingInterval),
      environment_value(kReplayFolder),
      number_setting(kReplayPass),
      {number_setting(kCpu) != 0, number_setting(kLiveCounters) != 0,
       number_setting<uint64_t>(kDelay), number_setting<uint64_t>(kDuration),
       number_setting<uint64_t>(kStarted), number_setting(kLiveInterval),
       number_setting(kWholeGraphs) != 0},
      number_setting(kInlined) != 0,
      environment_value(kInlinedFunctions),
      list_setting(kProbes, '\n'),
      number_setting(kAutoDetach) != 0};
  if (settings.profile.empty()) fail_setting(kProfile);
  if (settings.selection.sample_blocks == 0) fail_setting(kSampleBlocks);
  const uint32_t slots = settings.ring_slots;
  if (slots != 0 &&
      (!std::has_single_bit(slots) || slots < kSmallestRingSlots || slots > kLargestRingSlots)) {
    fail_setting(kRingSlots);
  }
  return settings;
}

KernelFilter::Pattern::Pattern(std::string pattern, const char* flag) : text(std::move(pattern)) {
  if (text.empty()) return;
  auto expression = std::make_unique<regex_t>();
  const int error = regcomp(expression.get(), text.c_str(), REG_EXTENDED | REG_NOSUB);
  if (error != 0) {
    std::array<char, 128> cause{};
    regerror(error, expression.get(), cause.data(), cause.size());
    fail("{} '{}' is not a regular expression: {}", flag, text, cause.data());
  }
  compiled.reset(expression.release(), [](regex_t* unused) {
    regfree(unused);
    delete unused;
  });
}

bool KernelFilter::Pattern::matches(const std::string& symbol) const {
  if (symbol == text) return true;
  const std::string name = demangle(symbol);
  return name == text ||
         regexec(compiled.get(), without_signature(name).c_str(), 0, nullptr, 0) == 0;
}

KernelFilter::KernelFilter(std::string pattern, std::string excluded, const char* flag)
    : wanted_(std::move(pattern), flag), excluded_(std::move(excluded), "--exclude") {}

bool KernelFilter::selects(const std::string& symbol) const {
  return (!wanted_.compiled || wanted_.matches(symbol)) && !excludes(symbol);
}

bool KernelFilter::excludes(const std::string& symbol) const {
  return excluded_.compiled && excluded_.matches(symbol);
}

}  // namespace warpglass::format
