#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "collect/memory/memory_copy.h"
#include "collect/memory/survey.h"

namespace warpglass::collect {

// Why a kernel must not run a second time.
class Unrestorable : public Error {
 public:
  explicit Unrestorable(const std::string& cause, bool is_within_others_reach = false)
      : Error(cause), is_within_others_reach(is_within_others_reach) {}

  // The kernel can reach memory through which the host or another process may be talking to it.
  bool is_within_others_reach;
};

// Throws Unrestorable unless all of this memory may be saved and put back, and there is room.
void check_restorable(const std::vector<Region>& regions);

// The memory that one launch can reach, as it was before the launch. Each function needs the
// context to be current and idle, and the program's other threads to stay out of the driver.
class Snapshot {
 public:
  struct Roots {
    std::vector<uint64_t> words;     // of the arguments, and the addresses of module variables
    std::vector<uint64_t> pointers;  // the arguments that are not part of a structure
    uint64_t callers_stack = 0;      // the program's own frames lie above this
  };

  // `regions` are all that the program has. Throws Unrestorable, or Error if the driver fails.
  Snapshot(std::vector<Region> regions, const Roots& roots, MemorySurvey& survey);

  // The host can write to managed memory with no call to the driver.
  [[nodiscard]] bool has_managed_memory() const { return has_managed_memory_; }
  // After the first run. Throws Unrestorable if that changed memory to which no pointer led, as
  // code does that keeps its pointers shifted or packed.
  void check_nothing_else_changed();
  void restore();
  // See MemoryCopy::abandon().
  CUdeviceptr abandon() { return copy_->abandon(); }

 private:
  void watch_pageable(const Region& region, uint64_t pointer, const Roots& roots);

  MemorySurvey& survey_;
  std::vector<Region> saved_;
  std::vector<Region> others_;
  std::vector<uint64_t> saved_checksums_;
  std::vector<uint64_t> other_checksums_;
  uint64_t stack_address_ = 0;
  Bytes stack_;  // the caller's frames, if the kernel can reach them
  std::optional<MemoryCopy> copy_;
  bool has_managed_memory_ = false;
};

}  // namespace warpglass::collect
