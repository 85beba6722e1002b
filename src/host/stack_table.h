#pragma once

#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "format/host/records.h"
#include "host/stack_walk.h"

namespace warpglass::host {

// Gives stacks their numbers, in bounded memory: past a limit it forgets them, and defines them
// again when they come back.
//
// It also completes stacks. A sample has only the innermost 64 KiB, and cuBLAS's frames alone can
// fill those. Such a stack goes on as the process's whole stacks did that had the same return
// address at the same stack pointer; if those differ, with the part that they share.
class StackTable {
 public:
  // The frames come innermost first.
  uint32_t stack_of(uint32_t pid, std::span<const WalkedFrame> frames, bool whole);
  uint32_t callee_of(uint32_t caller, Frame frame);

  std::vector<format::host::Stack> take_new_stacks() { return std::exchange(new_stacks_, {}); }
  [[nodiscard]] const std::set<Frame>& frames_seen() const { return frames_seen_; }
  [[nodiscard]] uint64_t completed_stacks() const { return completed_; }

 private:
  using Key = std::pair<uint64_t, Frame>;
  struct KeyHash {
    size_t operator()(const Key& key) const noexcept {
      return key.first * 0x9E3779B97F4A7C15 + key.second;
    }
  };
  struct Outside {
    uint32_t stack = 0;
    bool is_partial = false;
  };

  static Key place_of(uint32_t pid, const WalkedFrame& frame);
  void note_outside(const Key& place, uint32_t caller);
  uint32_t outside_of(const Key& place);
  void forget();

  std::unordered_map<Key, uint32_t, KeyHash> numbers_;  // by caller and frame
  uint32_t first_number_ = 1;
  std::vector<uint32_t> callers_;  // from that number on
  std::unordered_map<Key, Outside, KeyHash> outsides_;
  std::vector<std::pair<Key, uint32_t>> last_whole_;  // most stacks start as the last one did
  std::vector<format::host::Stack> new_stacks_;
  std::set<Frame> frames_seen_;
  uint64_t completed_ = 0;
};

}  // namespace warpglass::host
