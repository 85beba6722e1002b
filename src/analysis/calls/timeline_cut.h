#pragma once

#include <functional>
#include <vector>

#include "analysis/calls/ranges.h"

// Which threads' timelines fit into an export, and what is left out?
namespace warpglass::analysis {

// An event is a change of one thread's calling context: a row of the timeline table.
struct CutSize {
  uint64_t threads = 0;
  uint64_t events = 0;
};

constexpr CutSize kNoCutLimit{UINT64_MAX, UINT64_MAX};

struct CutThread {
  profile::WarpPlace warp;
  uint32_t lane = 0;
  uint64_t number = 0;  // in its launch
  uint64_t warp_serial = 0;
  uint64_t events = 0;  // two or more: the last is its end
};

// The threads in some Ranges, by launch and number, as far as a limit allows. Making one replays
// the profile. Its memory follows the threads that it keeps.
class TimelineCut {
 public:
  // Throws Error if the ranges hold no thread, or if the first alone is over the limit.
  TimelineCut(const profile::Profile& profile, const Ranges& ranges, CutSize limit);

  [[nodiscard]] const profile::Profile& source() const { return profile_; }
  [[nodiscard]] const Ranges& ranges() const { return ranges_; }
  [[nodiscard]] const std::vector<CutThread>& threads() const { return threads_; }

  // From `time_ns` on, threads()[index] is in `node`, which is kNoNode once it has ended. Each
  // thread's events come in order, those of different threads in no order.
  using Visitor = std::function<void(size_t index, uint64_t time_ns, profile::NodeId node)>;
  void replay(const Visitor& visit) const;

  // What was left out, and how to get it. Empty if nothing was.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  [[nodiscard]] std::string thread_name(const CutThread& thread) const;

  const profile::Profile& profile_;
  Ranges ranges_;
  std::vector<CutThread> threads_;
  CutSize in_ranges_;
  CutSize kept_;
  std::optional<CutThread> first_left_out_;
};

}  // namespace warpglass::analysis
