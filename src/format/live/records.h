#pragma once

#include <map>
#include <string>
#include <vector>

#include "format/records.h"

// Counters of a whole GPU, sampled over time. See docs/contributing/format.md.
namespace warpglass::format {

// The metrics that the tracks show, and those from which others follow.
constexpr std::string_view kLiveDram = "dram__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kLiveIssue = "sm__inst_executed.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kLiveWarps = "sm__warps_active.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kLiveActive = "sm__cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kLiveClock = "sm__cycles_elapsed.avg.per_second";

// Stands before the GPU's samples.
struct LiveSetUp {
  uint32_t gpu = 0;  // the process's ordinal
  uint32_t arch = 0;
  uint64_t interval_ns = 0;
  std::vector<std::string> metrics;     // shares of a peak, in percent
  std::map<std::string, double> facts;  // of the GPU, by Nsight Compute's names

  bool operator==(const LiveSetUp&) const = default;
};

struct LiveSample {
  uint64_t start_ns = 0;  // on the timeline's clock
  uint64_t end_ns = 0;
  uint32_t sm_mhz = 0;
  // One for each metric, in hundredths of a percent. None where the GPU was idle; one sample then
  // stands for many.
  std::vector<uint16_t> shares;

  bool operator==(const LiveSample&) const = default;
};

struct LiveSamples {
  uint32_t gpu = 0;
  std::vector<LiveSample> samples;  // by time; they do not overlap

  bool operator==(const LiveSamples&) const = default;
};

Bytes encode(const LiveSetUp& set_up);
Bytes encode(const LiveSamples& samples);
// These throw Error for a damaged payload.
LiveSetUp decode_live_set_up(ByteView payload);
LiveSamples decode_live_samples(ByteView payload);

}  // namespace warpglass::format
