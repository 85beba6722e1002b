#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "format/records.h"

// The chunks that hold counters and samples. Values are already evaluated, so reading them needs
// no CUPTI. See docs/contributing/format.md.
namespace warpglass::format {

struct CountedLaunch {
  uint32_t number = 0;  // from 1, over the context's launches that match Selection::kernel
  std::string symbol;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  std::vector<double> values;  // one for each of Counters::names; NaN where it was not measured
};

// Some launches of one context, whose own chunk stands before this one.
struct Counters {
  uint32_t context = 0;
  uint32_t passes = 0;
  std::vector<std::string> names;  // sorted, each once
  std::vector<CountedLaunch> launches;
};

// Written before the first samples that name it.
struct SampledCubin {
  uint64_t id = 0;
  Bytes cubin;
};

struct InstructionSamples {
  std::string symbol;  // of its function
  uint32_t offset = 0;
  std::map<std::string, uint64_t> stalls;
  std::optional<uint64_t> executed;
  std::optional<uint64_t> thread_executed;

  bool operator==(const InstructionSamples&) const = default;
};

// What some launches of one kernel added. A reader sums these.
struct Samples {
  std::string symbol;
  uint64_t cubin = 0;     // a SampledCubin::id; 0 if it is not known
  uint64_t launches = 0;  // that were sampled
  uint64_t dropped = 0;
  std::vector<InstructionSamples> instructions;
  // Means over the launches, as read at the end of each; 0 if they are not known.
  uint32_t sm_clock_mhz = 0;
  uint32_t memory_clock_mhz = 0;

  bool operator==(const Samples&) const = default;
};

// What one launch did on each SM.
struct SmCounts {
  uint32_t context = 0;
  std::string symbol;
  std::map<std::string, std::vector<uint64_t>> metrics;  // each has a count for each SM

  bool operator==(const SmCounts&) const = default;
};

Bytes encode(const Counters& counters);
Bytes encode(const SampledCubin& cubin);
Bytes encode(const Samples& samples);
Bytes encode(const SmCounts& counts);

// These throw Error for a damaged payload.
Counters decode_counters(ByteView payload);
SampledCubin decode_sampled_cubin(ByteView payload);
Samples decode_samples(ByteView payload);
SmCounts decode_sm_counts(ByteView payload);

}  // namespace warpglass::format
