#pragma once

#include "analysis/timeline/gpu_use.h"

// What was the host doing while a GPU stood idle?
namespace warpglass::analysis::timeline {

// Of the thread that launched the work after the gap. Each name is 0 unless it took half of the
// gap's own stretch.
struct HostDoing {
  uint32_t thread = kNone;
  NameId range = 0;  // the innermost; of another thread if this one has none
  NameId call = 0;   // of a library, or else of CUDA; summed over the calls of that name
  uint64_t in_calls_ns = 0;
  CodeLine line;  // of Python, where samples found the program for most of their time
  bool in_loader = false;
};

class HostTracks {
 public:
  explicit HostTracks(const Process& process);

  // Whether libraries, code or graphs were being made ready in the gap.
  [[nodiscard]] bool sets_up(const Timeline& timeline, Span gap) const;
  // Whether a range of the program takes half of the gap, little else, and makes nothing ready.
  [[nodiscard]] bool has_own_range(const Timeline& timeline, Span gap) const;
  // When CUPTI held up the thread that launched the work after the gap, in order.
  [[nodiscard]] std::vector<Span> held_up(const Gap& gap) const;
  [[nodiscard]] HostDoing doing(const Timeline& timeline, Gap gap) const;

 private:
  std::vector<OwnedTrack> calls_;
  std::vector<OwnedTrack> ranges_;
  std::vector<OwnedTrack> overheads_;
  std::vector<OwnedTrack> samples_;
};

bool was_paused_in(const Gap& gap);

// The part of a graph's launch that recording adds; empty for other work.
Span graph_recording_of(const Timeline& timeline, const Process& process, const Interval& work);

// One for each gap.
std::vector<HostDoing> explain_gaps(const Timeline& timeline, const std::vector<Gap>& gaps);

}  // namespace warpglass::analysis::timeline
