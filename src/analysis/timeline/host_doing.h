#pragma once

#include "analysis/timeline/gpu_use.h"
#include "base/flat_map.h"

// What was the host doing while a GPU stood idle?
namespace warpglass::analysis::timeline {

// A gap, while the stretch that has its end is being read.
struct GapInStretch : Gap {
  const Interval* work = nullptr;  // that ends it
};

class HostTracks {
 public:
  explicit HostTracks(const Process& process);

  // Whether libraries, code or graphs were being made ready in the gap.
  [[nodiscard]] bool sets_up(const Timeline& timeline, Span gap) const;
  // Whether a range of the program takes half of the gap, little else, and makes nothing ready.
  [[nodiscard]] bool has_own_range(const Timeline& timeline, Span gap) const;
  // When CUPTI held up the thread that launched the work after the gap, in order.
  [[nodiscard]] std::vector<Span> held_up(const GapInStretch& gap) const;
  [[nodiscard]] HostDoing doing(const Timeline& timeline, GapInStretch gap) const;
  // If calls of MPI take half of the gap, the function that takes most. kNone is the main thread.
  [[nodiscard]] NameId mpi_call_in(const Timeline& timeline, const Gap& gap, uint32_t thread) const;

 private:
  std::vector<OwnedTrack> calls_;
  std::vector<OwnedTrack> ranges_;
  std::vector<OwnedTrack> overheads_;
  std::vector<OwnedTrack> samples_;
  mutable FlatMap<bool> is_set_up_call_;  // by name
};

bool was_paused_in(const Gap& gap);

// The part of a graph's launch that recording adds; empty for other work.
Span graph_recording_of(const Timeline& timeline, const Process& process, const Interval& work);

}  // namespace warpglass::analysis::timeline
