#pragma once

#include <algorithm>
#include <vector>

#include "profile/timeline/timeline.h"

namespace warpglass::analysis::timeline {

using profile::timeline::Allocation, profile::timeline::Block, profile::timeline::CodeLine,
    profile::timeline::Origin, profile::timeline::Detail, profile::timeline::Gpu,
    profile::timeline::Interval, profile::timeline::Kind, profile::timeline::kNone,
    profile::timeline::Launch, profile::timeline::Load, profile::timeline::NameId,
    profile::timeline::IntervalRef, profile::timeline::Process, profile::timeline::Series,
    profile::timeline::Span, profile::timeline::Timeline, profile::timeline::Track,
    profile::timeline::TrackKind;

struct OwnedTrack {
  const Process* process = nullptr;
  const Track* track = nullptr;
};

// Something that happened once, and stands for others like it.
struct Instance : Span {
  const Process* process = nullptr;  // null if there is none
  uint32_t origin = 0;

  // Of equally long ones, the first stays.
  void keep_longer(const Instance& other) {
    if (other.process != nullptr && (process == nullptr || other.duration_ns() > duration_ns()))
      *this = other;
  }
};

template <typename Item>
void move_to_end(std::vector<Item>& all, std::vector<Item>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

// Calls `visit(owned_track, interval)` for the intervals of all the tracks in the timeline's
// stretch, in the order of their starts. It copies none of them.
template <typename Visit>
void visit_merged(const Timeline& timeline, const std::vector<OwnedTrack>& tracks, Visit visit) {
  struct Cursor {
    const Interval* next;
    const Interval* last;
    const OwnedTrack* owner;
  };
  const auto later = [](const Cursor& a, const Cursor& b) {
    return std::pair(a.next->start_ns, a.owner) > std::pair(b.next->start_ns, b.owner);
  };
  std::vector<Cursor> heap;
  for (const OwnedTrack& owned : tracks) {
    const std::span<const Interval> own = timeline.in_stretch(*owned.track);
    if (!own.empty()) heap.push_back({own.data(), &own.back(), &owned});
  }
  std::make_heap(heap.begin(), heap.end(), later);
  while (!heap.empty()) {
    std::pop_heap(heap.begin(), heap.end(), later);
    Cursor& cursor = heap.back();
    visit(*cursor.owner, *cursor.next);
    if (cursor.next++ == cursor.last) {
      heap.pop_back();
    } else {
      std::push_heap(heap.begin(), heap.end(), later);
    }
  }
}

inline std::vector<OwnedTrack> tracks_of(const Process& process, TrackKind kind) {
  std::vector<OwnedTrack> tracks;
  for (const Track& track : process.tracks) {
    if (track.kind == kind) tracks.push_back({&process, &track});
  }
  return tracks;
}

// The tracks of ranges and library calls in which some detail has that field set.
inline std::vector<OwnedTrack> ranges_with(const Timeline& timeline, const Process& process,
                                           auto Detail::*field) {
  std::vector<OwnedTrack> tracks = tracks_of(process, TrackKind::kRanges);
  std::erase_if(tracks, [&](const OwnedTrack& owned) {
    return std::ranges::none_of(owned.track->intervals, [&](const Interval& range) {
      return timeline.details[range.detail].*field != 0;
    });
  });
  return tracks;
}

template <typename A, typename B>
uint64_t overlap_ns(const A& a, const B& b) {
  const uint64_t start_ns = std::max(a.start_ns, b.start_ns);
  return std::max(start_ns, std::min(a.end_ns, b.end_ns)) - start_ns;
}

// The time that spans cover, where they come in the order of their starts.
class Coverage {
 public:
  void add(uint64_t start_ns, uint64_t end_ns) {
    start_ns = std::max(start_ns, reach_ns_);
    if (end_ns <= start_ns) return;
    covered_ns_ += end_ns - start_ns;
    reach_ns_ = end_ns;
  }

  [[nodiscard]] uint64_t ns() const { return covered_ns_; }

 private:
  uint64_t covered_ns_ = 0;
  uint64_t reach_ns_ = 0;
};

}  // namespace warpglass::analysis::timeline
