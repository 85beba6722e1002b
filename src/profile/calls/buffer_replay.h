#pragma once

#include <map>
#include <vector>

#include "profile/calls/launch_tracker.h"
#include "profile/calls/warp_replay.h"

namespace warpglass::profile {

// Hands the runs in the event chunks of some of a process's buffers to their warps. A warp keeps
// its buffer, so other buffers can be replayed at the same time, into another target.
class BufferReplay {
 public:
  // Warps outside `only` are passed over, unless that is null.
  BufferReplay(const Profile& profile, uint32_t process, ReplaySums& sums, ThreadObserver* observer,
               const LaunchExtent* only);

  WarpNews add(const format::EventBlock& block);
  // Ends the warps whose records break off.
  WarpNews finish();

 private:
  using Events = std::span<const format::Event>;
  using WarpKey = std::array<uint32_t, 3>;  // context, buffer, key

  void add_run(const WarpKey& key, const format::WarpRun& run, Events events);
  void start_warp(const WarpKey& key, const format::WarpIdentity& identity,
                  const format::Event& entry);
  Events after_unchosen_warp(const WarpKey& key, Events events);
  void add_ownerless(const WarpKey& key, Events events);
  void end_early_wait(const WarpKey& key, uint64_t time_ns);
  [[nodiscard]] ProbeCosts costs_of(const WarpPlace& place, const Probe& entry) const;
  void note_end(const WarpReplay& warp, bool exited);
  void abandon(WarpReplay& warp);
  void abandon_all();

  const RecordedProcess& process_;
  uint32_t index_;
  const LaunchExtent* only_;
  const LaunchChoice& choice_;
  ReplayTarget target_;
  WarpNews news_;
  std::map<WarpKey, WarpReplay> warps_;
  std::map<WarpKey, LaneMask> unchosen_;     // the live lanes of warps that the choice leaves out
  std::map<WarpKey, uint64_t> early_waits_;  // when each began
};

}  // namespace warpglass::profile
