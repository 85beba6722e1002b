#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "collect/core/recording.h"
#include "collect/timeline/side_recorder.h"

namespace warpglass::collect::timeline {

// The side recorders that the settings ask for. It calls them as side_recorder.h promises.
class SideRecorders final : private Output {
 public:
  // It runs within cuInit, so none may call the driver as it is made.
  SideRecorders(const format::Settings& settings, Recording& recording);

  void tell_each(const std::function<void(SideRecorder&)>& message);

 private:
  struct Member {
    std::unique_ptr<SideRecorder> recorder;
    bool has_failed = false;
  };

  void write(format::ChunkType type, ByteView payload, format::TimeBounds times) override {
    recording_.write_chunk(type, payload, times);
  }
  void write(const format::Loss& loss) override { recording_.write(loss); }

  Recording& recording_;
  std::mutex mutex_;
  std::vector<Member> members_;
};

}  // namespace warpglass::collect::timeline
