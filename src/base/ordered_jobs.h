#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpglass {

// Runs jobs on several threads, and finishes them on the caller's in the order of their adding.
class OrderedJobs {
 public:
  using Step = std::function<void()>;
  static constexpr unsigned kQueues = 64;

  // The caller's thread is one of them. At most `most_unfinished` jobs are held.
  OrderedJobs(unsigned threads, size_t most_unfinished);
  OrderedJobs(const OrderedJobs&) = delete;
  OrderedJobs& operator=(const OrderedJobs&) = delete;
  // Drops the jobs that have not begun.
  ~OrderedJobs();

  // The work of one queue is done in order, a job at a time. These two throw what a job's step
  // threw, when that job's turn to finish has come.
  void add(unsigned queue, Step work, Step finish);
  void finish_all() { finish_down_to(0); }

 private:
  struct Job {
    enum class State : uint8_t { kWaiting, kAtWork, kDone };
    unsigned queue;
    Step work, finish;
    State state = State::kWaiting;
    std::exception_ptr failure;
  };

  // False if no job can begin now.
  bool work_on_one(std::unique_lock<std::mutex>& lock);
  void finish_down_to(size_t unfinished);

  size_t most_unfinished_;
  std::mutex mutex_;
  std::condition_variable work_added_, first_done_;
  std::deque<Job> jobs_;
  bool is_stopping_ = false;
  std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace warpglass
