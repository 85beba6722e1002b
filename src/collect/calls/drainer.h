#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>

#include "collect/calls/buffer_reader.h"
#include "collect/calls/channel.h"
#include "collect/core/worker_pool.h"

namespace warpglass::collect {

// Empties one context's buffers while its kernels run. The pool's threads copy them with the
// driver. But many calls of the program, such as cudaFree, hold up every other copy until the
// running kernel ends, and that kernel may be waiting for room. A further thread, which never calls
// the driver, then has the waiting warps send the records themselves.
class Drainer {
 public:
  struct Source {
    CUcontext context;
    uint32_t context_id;
    std::string device_name;
  };

  Drainer(Source source, const Channel& channel, Recording& recording, WorkerPool& pool,
          FoldChooser& folding, const StampTable& stamps);
  Drainer(const Drainer&) = delete;
  Drainer& operator=(const Drainer&) = delete;
  // Writes what it holds, and tells the probes to wait no more. It does not call the driver.
  ~Drainer();

  // Fetches all that the buffers hold, and then stays away from the driver until resume().
  void pause();
  void resume() { paused_ = false; }
  // Tells the probes of the functions that have been folded since the last call.
  void pass_on_folding();
  // While it is paused, before the channel frees them.
  void forget_tiers_from(uint32_t count);

 private:
  using Clock = std::chrono::steady_clock;

  void copy_until_stopped();
  void rescue_until_stopped();
  // Each gives the number of words that it took. A sweep takes the open pages too.
  size_t try_round(bool is_sweep);
  size_t sweep();
  size_t drain_fullest();
  size_t drain(BufferReader& reader, const instrument::StreamTable* streams, unsigned thread);
  bool serve_waiting_warps();
  void give_up(const std::string& cause);
  void abandon();
  bool was_full();
  void flush();
  bool sleep_unless_stopped(Clock::duration duration);

  Source source_;
  const Channel& channel_;
  Recording& recording_;
  WorkerPool& pool_;
  FoldChooser& folding_;
  std::mutex folding_mutex_;
  std::atomic<uint32_t> folding_version_ = 0;
  std::map<uint32_t, uint64_t> folded_;  // as the GPU has it
  std::deque<BufferReader> readers_;     // tier by tier
  std::mutex rescue_mutex_;              // with copy_mutex_, to change which readers there are

  std::mutex copy_mutex_;
  std::atomic<bool> paused_ = false;
  std::atomic<bool> failed_ = false;
  // In a round, when it began or its latest copy ended.
  std::atomic<Clock::time_point> last_progress_ = Clock::time_point::max();
  std::mutex stop_mutex_;
  std::condition_variable stop_requested_;
  bool stopping_ = false;
  std::thread copier_, rescuer_;
};

}  // namespace warpglass::collect
