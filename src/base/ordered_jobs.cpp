#include "base/ordered_jobs.h"

#include <bitset>
#include <system_error>

namespace warpglass {

OrderedJobs::OrderedJobs(unsigned threads, size_t most_unfinished)
    : most_unfinished_(most_unfinished) {
  try {
    while (threads_.size() + 1 < threads) {
      threads_.emplace_back([this] {
        std::unique_lock lock(mutex_);
        while (!is_stopping_) {
          if (!work_on_one(lock)) work_added_.wait(lock);
        }
      });
    }
  } catch (const std::system_error&) {
    // The process may have no more threads, and the caller's can do all the work.
  }
}

OrderedJobs::~OrderedJobs() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  work_added_.notify_all();
}

void OrderedJobs::add(unsigned queue, Step work, Step finish) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back({queue % kQueues, std::move(work), std::move(finish)});
  }
  work_added_.notify_one();
  finish_down_to(most_unfinished_);
}

bool OrderedJobs::work_on_one(std::unique_lock<std::mutex>& lock) {
  std::bitset<kQueues> busy;
  for (Job& job : jobs_) {
    if (job.state == Job::State::kAtWork) busy[job.queue] = true;
    if (job.state != Job::State::kWaiting || busy[job.queue]) continue;
    job.state = Job::State::kAtWork;
    lock.unlock();
    try {
      job.work();
    } catch (...) {
      job.failure = std::current_exception();
    }
    lock.lock();
    job.state = Job::State::kDone;
    work_added_.notify_one();  // its queue's next job is free now
    if (&job == &jobs_.front()) first_done_.notify_one();
    return true;
  }
  return false;
}

void OrderedJobs::finish_down_to(size_t unfinished) {
  std::unique_lock lock(mutex_);
  while (!jobs_.empty()) {
    if (jobs_.front().state == Job::State::kDone) {
      const Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      if (job.failure) std::rethrow_exception(job.failure);
      job.finish();
      lock.lock();
    } else if (jobs_.size() <= unfinished) {
      return;
    } else if (!work_on_one(lock)) {
      first_done_.wait(lock);
    }
  }
}

}  // namespace warpglass
