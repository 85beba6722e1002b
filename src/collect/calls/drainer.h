#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>

#include "collect/calls/ring_reader.h"
#include "collect/core/worker_pool.h"
#include "collect/images/channel.h"

namespace warpglass::collect {

// Empties one context's rings while its kernels run. One thread copies them with the driver. But
// many calls of the program, such as cudaFree, hold up every other copy until the running kernel
// ends, and that kernel may be waiting for room. A second thread, which never calls the driver,
// then has the waiting warps send the records themselves.
class Drainer {
 public:
  struct Source {
    CUcontext context;
    uint32_t context_id;
    std::string device_name;
  };

  Drainer(Source source, const Channel& channel, Recording& recording, WorkerPool& pool);
  Drainer(const Drainer&) = delete;
  Drainer& operator=(const Drainer&) = delete;
  // Writes what it holds, and tells the probes to wait no more. It does not call the driver.
  ~Drainer();

  // Fetches all that the rings hold, and then stays away from the driver until resume().
  void pause();
  void resume() { paused_ = false; }

 private:
  using Clock = std::chrono::steady_clock;

  void copy_until_stopped();
  void rescue_until_stopped();
  size_t copy_once();
  size_t try_copy_once();
  void give_up(const std::string& cause);
  void set_state(instrument::ReaderState state);
  void flush();
  bool sleep_unless_stopped(Clock::duration duration);

  Source source_;
  const Channel& channel_;
  Recording& recording_;
  WorkerPool& pool_;
  std::deque<RingReader> rings_;

  std::mutex copy_mutex_;
  std::atomic<bool> paused_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> was_full_ = false;  // some ring, since the last flush
  std::atomic<Clock::time_point> in_driver_since_ = Clock::time_point::max();
  std::mutex stop_mutex_;
  std::condition_variable stop_requested_;
  bool stopping_ = false;
  std::thread copier_, rescuer_;
};

}  // namespace warpglass::collect
