#pragma once

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "collect/core/worker_pool.h"

namespace warpglass::collect {

// The process in which the collector started; 0 before that.
inline pid_t guest_of = 0;

// The watched calls to the driver that this thread has begun and not ended.
inline thread_local volatile sig_atomic_t open_calls = 0;

// The system's id, without a system call each time.
inline uint32_t this_thread_id() {
  static thread_local uint32_t id = 0;
  [[maybe_unused]] static const int kResets = pthread_atfork(nullptr, nullptr, [] { id = 0; });
  return id != 0 ? id : id = static_cast<uint32_t>(gettid());
}

// A failure is told to the user, and keeps neither the program nor the next step from going on.
template <typename Work>
void attempt(Work work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
}

// Set by fork(). A child of vfork() or clone() may call little but exec and _exit.
inline bool is_forked_child = false;

// Runs the collector's work within a call of the program's to CUDA.
template <typename Work>
void within_call(Work work) noexcept {
  if (inside_collector || is_forked_child) return;
  inside_collector = true;
  const int program_errno = errno;
  attempt(work);
  errno = program_errno;
  inside_collector = false;
}

// The same at any other time, which costs a system call. A child has none of the collector's
// threads, and must not write to its parent's file.
template <typename Work>
void as_guest(Work work) noexcept {
  if (getpid() == guest_of) within_call(work);
}

}  // namespace warpglass::collect
