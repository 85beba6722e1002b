#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace warpglass::collect {

// Keeps the program's threads out of the driver while we change device memory behind their back.
class CallGate {
 public:
  // Waits while the gate is shut.
  void enter() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !shut_ || is_given_up_; });
    ++inside_;
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (--inside_ == 0) changed_.notify_all();
  }

  // For when the thread that shut it will never come back to open it.
  void open_for_good() {
    const std::lock_guard lock(mutex_);
    is_given_up_ = true;
    changed_.notify_all();
  }

  [[nodiscard]] bool is_shut_by_this_thread() const {
    return shutter_ == std::this_thread::get_id();
  }

  // Shuts the gate while it lives. One thread at a time may have one, and must not be inside.
  class Shut {
   public:
    explicit Shut(CallGate& gate) : gate_(gate) { gate_.set_shut(true); }
    Shut(const Shut&) = delete;
    Shut& operator=(const Shut&) = delete;
    ~Shut() { gate_.set_shut(false); }

    [[nodiscard]] bool empties_within(std::chrono::milliseconds limit) const {
      std::unique_lock lock(gate_.mutex_);
      return gate_.changed_.wait_for(lock, limit, [&] { return gate_.inside_ == 0; });
    }

   private:
    CallGate& gate_;
  };

 private:
  void set_shut(bool shut) {
    const std::lock_guard lock(mutex_);
    shut_ = shut;
    shutter_ = shut ? std::this_thread::get_id() : std::thread::id();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool shut_ = false;
  bool is_given_up_ = false;
  std::atomic<std::thread::id> shutter_;
  unsigned inside_ = 0;
};

}  // namespace warpglass::collect
