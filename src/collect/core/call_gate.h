#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace warpglass::collect {

// Keeps the program's other threads out of the driver, while a launch runs alone or device memory
// is changed behind their back. Each mode says which calls go through it.
class CallGate {
 public:
  // Waits while another thread has the gate shut. Calls may nest.
  void enter() {
    std::unique_lock lock(mutex_);
    const Thread self = std::this_thread::get_id();
    changed_.wait(lock, [&] { return is_open() || shutter_ == self || inside_.contains(self); });
    ++inside_[self];
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    const auto own = inside_.find(std::this_thread::get_id());
    if (own == inside_.end() || --own->second != 0) return;
    inside_.erase(own);
    changed_.notify_all();
  }

  void pass(bool is_entering) { is_entering ? enter() : leave(); }

  // For when the thread that shut it will never come back to open it.
  void open_for_good() {
    const std::lock_guard lock(mutex_);
    is_given_up_ = true;
    changed_.notify_all();
  }

  [[nodiscard]] bool is_shut_by_this_thread() {
    const std::lock_guard lock(mutex_);
    return shutter_ == std::this_thread::get_id();
  }

  // Waits for its turn, and shuts the gate while it lives.
  class Shut {
   public:
    explicit Shut(CallGate& gate) : gate_(gate) {
      std::unique_lock lock(gate_.mutex_);
      gate_.changed_.wait(lock, [&] { return gate_.is_open(); });
      gate_.shutter_ = std::this_thread::get_id();
    }
    Shut(const Shut&) = delete;
    Shut& operator=(const Shut&) = delete;
    ~Shut() {
      const std::lock_guard lock(gate_.mutex_);
      gate_.shutter_ = {};
      gate_.changed_.notify_all();
    }

    // Whether the other threads that are inside leave in time.
    [[nodiscard]] bool empties_within(std::chrono::milliseconds limit) const {
      std::unique_lock lock(gate_.mutex_);
      return gate_.changed_.wait_for(lock, limit, [&] {
        return gate_.inside_.size() == gate_.inside_.count(std::this_thread::get_id());
      });
    }

   private:
    CallGate& gate_;
  };

 private:
  using Thread = std::thread::id;

  [[nodiscard]] bool is_open() const { return shutter_ == Thread() || is_given_up_; }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_given_up_ = false;
  Thread shutter_;
  std::map<Thread, unsigned> inside_;  // with the depth of their calls
};

}  // namespace warpglass::collect
