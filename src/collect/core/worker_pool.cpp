#include "collect/core/worker_pool.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <utility>

#include "base/cores.h"

namespace warpglass::collect {
namespace {

constexpr unsigned kMostThreads = 32;
constexpr int kNiceness = 10;

}  // namespace

thread_local bool inside_collector = false;

std::thread start_collector_thread(std::function<void()> work) {
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &original);
  const auto restore = [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restorer(&original, restore);
  return std::thread([work = std::move(work)] {
    inside_collector = true;
    pthread_setname_np(pthread_self(), kCollectorThreadName);
    work();
  });
}

WorkerPool::WorkerPool() {
  const unsigned count = std::min(usable_cores() - usable_cores() / 8, kMostThreads);
  for (unsigned thread = 1; thread < count; ++thread) {
    threads_.push_back(start_collector_thread([this, thread] {
      // The program, and the driver's threads that serve its page faults, go first.
      setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), kNiceness);
      std::unique_lock lock(mutex_);
      while (!stopping_) {
        work_on_jobs(lock, thread);
        jobs_added_.wait(lock, [this] { return stopping_ || not_started_ > 0; });
      }
    }));
  }
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  jobs_added_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::work_on_jobs(std::unique_lock<std::mutex>& lock, unsigned thread) {
  while (not_started_ > 0) {
    const size_t index = --not_started_;
    std::exception_ptr failure;
    lock.unlock();
    try {
      (*job_)(index, thread);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) failure_ = failure;
    if (--not_finished_ == 0) jobs_done_.notify_all();
  }
}

void WorkerPool::run(size_t count, const Job& job) {
  const std::lock_guard turn(one_run_at_a_time_);
  std::unique_lock lock(mutex_);
  job_ = &job;
  not_started_ = not_finished_ = count;
  if (count > 1) jobs_added_.notify_all();
  work_on_jobs(lock, 0);
  jobs_done_.wait(lock, [this] { return not_finished_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace warpglass::collect
