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
  kMpi,        // such a one, for half of which the launching thread was in calls of MPI
  kSync,       // a short one, after the host had waited for the GPU
  kLaunch,     // a short one, in a stretch of launches that leave the GPU idle
  kOther,      // the ordinary pause between kernels, or a wait for another GPU or a callback
};
constexpr size_t kGapCauses = 7;

// Of the thread that launched the work after the gap. Each name is 0 unless it took half of the
// gap's own stretch.
struct HostDoing {
  uint32_t thread = kNone;
  NameId range = 0;  // the innermost; of another thread if this one has none
  NameId call = 0;   // of a library, or else of CUDA; summed over the calls of that name
  uint64_t in_calls_ns = 0;
  CodeLine line;  // of Python, where samples found the program for most of their time
  bool in_loader = false;
  bool in_mpi = false;  // then `call` is the function of MPI that took longest
};

// A time in which a GPU ran no kernel, copy or memset of any process.
struct Gap : Span {
  GapCause cause = GapCause::kOther;
  uint32_t gpu = 0;
  const Process* process = nullptr;  // that of `next`
  NameId next = 0;                   // the work that ends it
  NameId wait = 0;  // the call in which next's thread waited for the GPU before, if it did
  uint64_t recording_ns = 0;  // the part of it for which the recording held that thread up
  Span own;                   // its longest stretch without that
  HostDoing doing;            // in a long one

  // What it would have taken unrecorded.
  [[nodiscard]] uint64_t own_ns() const { return duration_ns() - recording_ns; }
};

// Launches that follow each other closely, with the GPU idle for much of the time between.
struct LaunchBurst : Instance {
  uint64_t gaps = 0;
  uint64_t launches = 0;
  uint64_t idle_ns = 0;
  uint64_t busy_ns = 0;
  uint64_t graph_launches = 0;  // among `gaps`
  uint64_t call_ns = 0;         // of the calls that ended its gaps

  // It stays the same instance.
  void add(const LaunchBurst& more);
};

// The long gaps in which the GPU waited for a host that did the same thing.
struct GapGroup {
  using Key = std::tuple<NameId, NameId, CodeLine>;  // a range and a call, or else a line

  Times times;
  Gap longest;
  uint64_t in_calls_ns = 0;
  uint64_t after_waits = 0;

  void add(const GapGroup& more);
};

// The short gaps that followed the calls of one name.
struct SyncCost {
  Times gaps;
  uint64_t after_results = 0;  // those in which the last work was a copy to the host
  uint64_t dense_ns = 0;       // of those that took a tenth as long as the work since the last
  Instance longest;
  std::map<uint32_t, Times> origins;

  void add(const SyncCost& more);
};

struct GpuUse {
  uint32_t gpu = 0;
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

  std::vector<GpuUse> gpus;    // those that had work; after finish(), as in the timeline
  GpuUse all;                  // their sums, with a span from 0, after finish()
  std::vector<Gap> long_gaps;  // the longest, in order after finish()
  std::map<GapGroup::Key, GapGroup> host_gaps;
  std::map<NameId, GapGroup> mpi_gaps;  // by function
  uint64_t unstarted_ns = 0;            // the long gaps of kOther
  uint64_t graph_recording_ns = 0;      // of kRecording, in the launches of graphs
  LaunchBurst bursts;                   // their sums
  LaunchBurst worst_burst;
  std::map<NameId, SyncCost> syncs;
  // The short gaps, by the entry of the work that ends them.
  std::map<CodeLine, uint64_t> late_launch_ns;

  void add_long_gap(const Gap& gap);
  void keep_longest_gaps();
  // They must be of other GPUs.
  void add(GpuUses&& more);
  void finish(const Timeline& timeline);

 private:
  uint64_t shortest_kept_ns_ = 0;
};

std::string_view cause_name(GapCause cause);

}  // namespace warpglass::analysis::timeline
