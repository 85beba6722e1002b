#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

#include "collect/core/recording.h"
#include "collect/timeline/companion.h"

namespace warpglass::collect::timeline {

// Calls the companions as companion.h promises.
class CompanionGroup final : private Output {
 public:
  CompanionGroup(const format::Settings& settings, Recording& recording);

  void tell_each(const std::function<void(Companion&)>& message);
  [[nodiscard]] bool wants_launches() const;
  void on_launch(format::timeline::Correlation correlation);

 private:
  struct Member {
    std::unique_ptr<Companion> companion;
    bool wants_launches = false;
    std::atomic<bool> has_failed = false;
  };

  void write(format::ChunkType type, ByteView payload, format::TimeBounds times) override {
    recording_.write_chunk(type, payload, times);
  }
  void write(const format::Loss& loss) override { recording_.write(loss); }
  template <typename Message>
  void tell(Member& member, const Message& message);

  Recording& recording_;
  std::mutex mutex_;
  std::deque<Member> members_;
  void (*note_host_stack_)(uint32_t) = nullptr;  // of the library that --cpu preloads
};

}  // namespace warpglass::collect::timeline
