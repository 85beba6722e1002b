#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpglass::collect {

// True on the collector's own threads, and on the program's while they are in the collector. Calls
// to the driver that are made there are not the program's.
extern thread_local bool inside_collector;

constexpr const char* kCollectorThreadName = "warpglass";

// Starts a thread of that name that never receives the program's signals. `work` must let no
// exception out.
std::thread start_collector_thread(std::function<void()> work);

// Threads that share the compressing of records, on the cores that the process may use. They give
// way to the program and the driver, and leave one core in eight to those.
class WorkerPool {
 public:
  WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  using Job = std::function<void(size_t index, unsigned thread)>;

  // With the one that calls run().
  [[nodiscard]] unsigned thread_count() const { return static_cast<unsigned>(threads_.size()) + 1; }
  // Does the jobs 0 to count - 1, on this thread too, and then throws what one of them threw.
  void run(size_t count, const Job& job);

 private:
  void work_on_jobs(std::unique_lock<std::mutex>& lock, unsigned thread);

  std::mutex one_run_at_a_time_;
  std::mutex mutex_;
  std::condition_variable jobs_added_, jobs_done_;
  const Job* job_ = nullptr;
  size_t not_started_ = 0;
  size_t not_finished_ = 0;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace warpglass::collect
