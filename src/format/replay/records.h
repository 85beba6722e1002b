#pragma once

#include <map>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "format/records.h"

// What replays of a captured launch gave. See docs/reference/capture.md.
namespace warpglass::format {

// How a replay ended, and how its output compares with the program's.
enum class Outcome : uint8_t {
  kEqual,
  kVaries,  // it differs, but by no more than the kernel's own runs differ from each other
  kClose,   // it differs by less than the user allows
  kUnchecked,
  kDiffers,
  kFaulted,
  kHung,
  kRefused,  // there is no capture, or it cannot be loaded
};

struct RunTimes {
  uint32_t runs = 0;  // 0 if it was not timed
  uint64_t median_ns = 0;
  uint64_t least_ns = 0;
  uint64_t most_ns = 0;

  bool operator==(const RunTimes&) const = default;
};

struct Replay {
  std::string symbol;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  Outcome outcome = Outcome::kRefused;
  std::string cause;        // of an outcome from kUnchecked on, as a clause
  uint64_t program_ns = 0;  // 0 if it is not known
  RunTimes times;
  uint64_t memory_bytes = 0;   // that the capture holds
  uint64_t changed_bytes = 0;  // by the replay, counted in words of four

  [[nodiscard]] bool has_run() const { return outcome <= Outcome::kDiffers; }
  bool operator==(const Replay&) const = default;
};

// A changed version of a replayed launch, timed beside the launch itself.
struct Trial {
  std::string symbol;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  std::string name;
  std::string failure;  // if this is not empty, there are no times
  uint64_t original_ns = 0;
  uint64_t changed_ns = 0;

  bool operator==(const Trial&) const = default;
};

// What the machine code of a replayed kernel shows.
struct CodeFacts {
  std::string symbol;
  std::map<std::string, double> values;

  bool operator==(const CodeFacts&) const = default;
};

// The rest is not stored in profiles.

// Of the elements that differ, taken as numbers of one type.
struct NumericError {
  uint64_t elements = 0;
  double greatest = 0;
  double greatest_expected = 0;  // in magnitude

  [[nodiscard]] double relative() const { return greatest == 0 ? 0 : greatest / greatest_expected; }
};

// Between what one region holds and what it should.
struct RegionDifference {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t words = 0;          // of four bytes, that differ
  uint64_t varying_words = 0;  // between runs of the original kernel
  bool is_within_variation = false;
  std::optional<NumericError> error;
};

struct CheckedReplay : Replay {
  uint32_t registers = 0;
  uint64_t managed_bytes = 0;  // of memory_bytes
  std::vector<RegionDifference> differences;
};

// What `warpglass replay` shows.
struct ReplayReport {
  std::string gpu;
  std::string captured_gpu;
  bool has_cold_caches = false;
  CheckedReplay original;
  std::optional<CheckedReplay> edited;
  bool has_cleared_results = false;  // for a second check of the edited version
};

Bytes encode(const Replay& replay);
Bytes encode(const Trial& trial);
Bytes encode(const CodeFacts& facts);
// These throw Error for a damaged payload.
Replay decode_replay(ByteView payload);
Trial decode_trial(ByteView payload);
CodeFacts decode_code_facts(ByteView payload);

}  // namespace warpglass::format
