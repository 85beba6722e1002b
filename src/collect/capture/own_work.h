#pragma once

#include <mutex>
#include <set>

#include "format/timeline/records.h"

namespace warpglass::collect {

// Keeps what capturing does out of the timeline, and puts its time there as the recording's own.
// Safe to share between threads.
class OwnWork {
 public:
  // Where it lies within a call of the program.
  enum class Side : uint8_t { kStart, kEnd };

  // While it lives, this thread's calls are ours. One thread at a time may have one.
  class Scope {
   public:
    Scope(OwnWork& work, Side side);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    OwnWork& work_;
  };

  // By CUPTI's id. All work on it is ours.
  void add_stream(uint32_t stream);
  // For time in which this thread made no call.
  void charge_since(uint64_t start_ns);

  void edit(format::timeline::Batch& batch);

 private:
  struct Stretch {
    uint64_t start_ns = 0;
    uint64_t end_ns = UINT64_MAX;
    uint32_t thread = 0;
    Side side = Side::kStart;
  };

  [[nodiscard]] const Stretch* stretch_at(uint64_t time_ns) const;
  void take_out_of(format::timeline::Call& call) const;

  std::mutex mutex_;
  std::vector<Stretch> stretches_;  // in their order
  std::set<uint32_t> streams_;
  std::vector<format::timeline::Overhead> unwritten_;
};

}  // namespace warpglass::collect
