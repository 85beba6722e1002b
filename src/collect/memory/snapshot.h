#pragma once

#include <chrono>

#include "base/bytes.h"
#include "base/error.h"
#include "collect/memory/memory_copy.h"
#include "collect/memory/survey.h"
#include "format/capture/records.h"

namespace warpglass::collect {

// Why a kernel must not run a second time.
class Unrestorable : public Error {
 public:
  using Error::Error;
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

    void add_arguments(const format::capture::Launch& launch);
  };

  // `regions` are all that the program has. Throws Unrestorable, or Error if the driver fails.
  Snapshot(std::vector<Region> regions, const Roots& roots, MemorySurvey& survey);

  static constexpr const char* kShifted =
      "one of its arguments may be a shifted pointer to memory that others can write";
  // Whether that holds for pinned or shared memory. It must then be watched, and stay as it is.
  [[nodiscard]] bool may_reach_others() const { return may_reach_others_; }
  // Before the first run. The next check then covers pinned and shared memory too, which is slow.
  void watch_memory_of_others();
  // After the first run. Throws Unrestorable if that changed memory to which no pointer led, as
  // code does that keeps its pointers shifted or packed.
  void check_nothing_else_changed();
  void restore();
  // See MemoryCopy::abandon().
  CUdeviceptr abandon() { return copy_->abandon(); }

 private:
  void watch_pageable(const Region& region, uint64_t pointer, const Roots& roots);
  void check_memory_of_others();

  MemorySurvey& survey_;
  std::vector<Region> saved_;
  std::vector<Region> unreached_;
  std::vector<uint64_t> saved_checksums_;
  std::vector<uint64_t> unreached_checksums_;
  uint64_t stack_address_ = 0;
  Bytes stack_;  // the caller's frames, if the kernel can reach them
  std::optional<MemoryCopy> copy_;
  std::vector<Region> of_others_;  // pinned or shared, and out of its reach
  std::vector<uint64_t> checksums_of_others_;
  std::chrono::steady_clock::time_point watched_since_;
  bool may_reach_others_ = false;
};

}  // namespace warpglass::collect
