#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "collect/core/recording.h"
#include "instrument/calls/folding.h"

namespace warpglass::collect {

// Watches a sample of the records, and folds the functions whose probes cost much and tell little.
// It leaves a small trace whole. Safe to share between threads.
class FoldChooser {
 public:
  // It expects to see one run of records in so many.
  static constexpr uint32_t kSampleOneIn = 16;

  FoldChooser(Recording& recording, bool is_light) : recording_(recording), is_light_(is_light) {}

  // `wished` has the members that are folded from the start.
  void add(instrument::FoldGroup group, uint64_t wished);
  // Tells the profile, once for each function.
  void note_folded(const instrument::FoldGroup::Member& function);
  // Consecutive records of one warp.
  void observe(std::span<const format::Event> events);

  // So many records are made but not read yet. They count towards the size of the trace.
  void note_backlog(uint64_t records) { backlog_ = records; }

  // It rises whenever masks() changes.
  [[nodiscard]] uint32_t version() const { return version_; }
  // By group, for those that have folded members.
  [[nodiscard]] std::map<uint32_t, uint64_t> masks();

 private:
  struct Use {
    uint64_t entries = 0;
    uint64_t inside_ns = 0;
  };
  struct Watched {
    instrument::FoldGroup group;
    uint64_t folded = 0;
    uint64_t all_records = 0;
    // Since the last choice.
    uint64_t records = 0;
    uint64_t warp_ns = 0;
    std::vector<Use> uses;
  };

  void choose(Watched& watched);
  void fold(Watched& watched, size_t member);

  Recording& recording_;
  const bool is_light_;
  std::recursive_mutex mutex_;
  std::map<uint32_t, Watched> groups_;  // by the end of their sites
  std::set<std::pair<std::string, bool>> noted_;
  std::atomic<uint32_t> version_ = 0;
  std::atomic<uint64_t> backlog_ = 0;
};

}  // namespace warpglass::collect
