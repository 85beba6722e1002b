#pragma once

#include "analysis/timeline/totals.h"

// How busy was each GPU, and why did it stand idle?
namespace warpglass::analysis::timeline {

// From here on a gap is too long to be the cost of a launch or of a sync.
constexpr uint64_t kLongGapNs = 100'000;

enum class GapCause : uint8_t {
  kStartUp,    // before a process's first kernel, after its last, or while it warms up
  kRecording,  // recording was paused, or held the thread up
  kHost,       // a long one, for half of which the next work had not been launched
  kSync,       // a short one, after the host had waited for the GPU
  kLaunch,     // a short one, in a stretch of launches that leave the GPU idle
  kOther,      // the ordinary pause between kernels, or a wait for another GPU or a callback
};
constexpr size_t kGapCauses = 6;

// A time in which a GPU ran no kernel, copy or memset of any process.
struct Gap : Span {
  GapCause cause = GapCause::kOther;
  uint32_t gpu = 0;
  const Process* process = nullptr;  // that of `next`
  const Interval* next = nullptr;    // the work that ends it
  const Interval* wait = nullptr;    // the call in which next's thread waited for the GPU before
  uint64_t recording_ns = 0;         // the part of it for which the recording held that thread up
  Span own;                          // its longest stretch without that

  // What it would have taken unrecorded.
  [[nodiscard]] uint64_t own_ns() const { return duration_ns() - recording_ns; }
};

// Launches that follow each other closely, with the GPU idle for much of the time between.
struct Stretch : Span {
  const Process* process = nullptr;
  uint64_t gaps = 0;
  uint64_t launches = 0;
  uint64_t idle_ns = 0;
  uint64_t busy_ns = 0;
  uint64_t graph_launches = 0;  // among `gaps`
  uint64_t call_ns = 0;         // of the calls that ended its gaps
};

// The short gaps that followed the calls of one name.
struct SyncCost {
  Times gaps;
  uint64_t after_results = 0;  // those in which the last work was a copy to the host
  uint64_t dense_ns = 0;       // of those that took a tenth as long as the work since the last
  Gap longest;
  std::map<const Origin*, Times> origins;
};

struct GpuUse {
  Span span;  // from its first work to its last
  uint64_t busy_ns = 0;
  uint64_t kernel_ns = 0;  // with a kernel running
  size_t processes = 0;
  std::array<uint64_t, kGapCauses> idle_ns{};

  [[nodiscard]] uint64_t idle(GapCause cause) const { return idle_ns[static_cast<size_t>(cause)]; }
  // The span without start-up and the recording's own gaps.
  [[nodiscard]] uint64_t steady_ns() const {
    return span.duration_ns() - idle(GapCause::kStartUp) - idle(GapCause::kRecording);
  }
};

struct GpuUses {
  static constexpr size_t kMaxLongGaps = 20'000;

  std::vector<GpuUse> gpus;         // as in the timeline
  GpuUse all;                       // their sums, with a span from 0
  std::vector<Gap> long_gaps;       // the longest, in order
  uint64_t host_gaps = 0;           // how many there are of kHost
  uint64_t unstarted_ns = 0;        // the long gaps of kOther
  uint64_t graph_recording_ns = 0;  // of kRecording, in the launches of graphs
  Stretch stretches;                // their sums
  Stretch worst_stretch;
  std::map<NameId, SyncCost> syncs;
  std::map<CodeLine, uint64_t>
      late_launch_ns;  // the short gaps, by the entry of the work that ends them
};

GpuUses find_gpu_uses(const Timeline& timeline);

std::string_view cause_name(GapCause cause);

}  // namespace warpglass::analysis::timeline
