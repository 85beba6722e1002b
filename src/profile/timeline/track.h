#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace warpglass::profile::timeline {

using NameId = uint32_t;  // in Timeline::names; 0 is the empty name
constexpr uint32_t kNone = UINT32_MAX;

enum class Kind : uint8_t {
  kKernel,  // this and the next two are work: they keep a GPU busy
  kCopy,
  kMemset,
  kCall,   // of the runtime or the driver
  kSync,   // such a call whose job is to wait for the GPU
  kRange,  // NVTX's push and pop
  kStartEndRange,
  kMark,
  kLibraryCall,
  kPageFaults,
  kMigration,
  kLoading,    // the driver loads or compiles code
  kQueueFull,  // a launch waits, since the host is far ahead of the GPU
  kRecording,  // Warpglass holds a thread up
  kOther,
};

// An interval of the same process.
struct IntervalRef {
  uint32_t track = kNone;
  uint32_t index = 0;

  explicit operator bool() const { return track != kNone; }
  bool operator==(const IntervalRef&) const = default;
};

struct Interval {
  uint64_t start_ns = 0;  // from the timeline's start
  uint64_t end_ns = 0;    // never less than start_ns
  NameId name = 0;
  uint32_t detail = 0;       // in Timeline::details; 0 is the empty one
  uint32_t correlation = 0;  // shared by a call and its work; 0 for none
  // Work has its call, and a call its first work. A range and its projection have each other.
  IntervalRef link;
  uint16_t row = 0;  // intervals of one row do not overlap; in nested ones it is the depth
  Kind kind = Kind::kOther;

  [[nodiscard]] uint64_t duration_ns() const { return end_ns - start_ns; }
};
static_assert(sizeof(Interval) == 40);

// The order of a track.
inline bool starts_before(const Interval& a, const Interval& b) {
  return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.end_ns > b.end_ns;
}

// The stretch's work that was launched while a range or library call was open.
struct Load {
  uint64_t launches = 0;  // kernels, copies and memsets
  uint64_t gpu_ns = 0;    // the sum of their times
  // The same sum for the threads whose work a push/pop range does not own, and that push none.
  uint64_t other_threads_gpu_ns = 0;
};

// In the order in which tracks are best shown.
enum class TrackKind : uint8_t {
  kRanges,  // a thread's NVTX ranges and marks, and its library calls
  kCalls,   // a thread's runtime and driver calls
  kOverhead,
  kOther,      // any other intervals, such as a thread's states
  kProjected,  // a thread's ranges, each from the start of its first work to the end of its last
  kStream,
  kUnifiedMemory,
};

// One line of the timeline.
struct Track {
  // Past this many, intervals share the last row and may overlap there.
  static constexpr uint16_t kMaxRows = 256;

  TrackKind kind = TrackKind::kOther;
  std::string name;         // "CUDA calls", "Stream 7"
  uint32_t thread = kNone;  // its id in the system
  uint32_t gpu = kNone;     // in Timeline::gpus
  uint32_t stream = kNone;
  std::vector<Interval> intervals;  // by start, and the longer first
  std::vector<Load> loads;          // for kRanges, one for each interval

  // Sorts the intervals, gives them rows and indexes them.
  void arrange();
  // Shows, in order, the intervals that meet [from_ns, to_ns]. It skips the others 16 at a time.
  void visit(uint64_t from_ns, uint64_t to_ns,
             const std::function<void(const Interval&)>& visitor) const;
  [[nodiscard]] uint32_t index_of(const Interval& interval) const {
    return static_cast<uint32_t>(&interval - intervals.data());
  }

  uint16_t rows = 0;
  std::vector<uint64_t> block_ends_ns;  // the latest end in each 16 intervals
  std::vector<uint64_t> reach_ns;       // and in all up to there
};

// A value that was sampled over time, such as power. Each holds until the next.
struct Series {
  struct Sample {
    uint64_t time_ns = 0;
    double value = 0;
  };

  std::string name;             // "Power"
  std::string unit;             // "W"
  uint32_t gpu = kNone;         // in Timeline::gpus
  std::vector<Sample> samples;  // by time
};

}  // namespace warpglass::profile::timeline
