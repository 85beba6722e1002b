#pragma once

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

// A failure is told to the user, and keeps neither the program nor the next step from going on.
template <typename Work>
void attempt(Work work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
}

// Runs the collector's work on a thread of the program. A forked child has none of the collector's
// threads, and must not write to its parent's file.
template <typename Work>
void as_guest(Work work) noexcept {
  if (inside_collector || getpid() != guest_of) return;
  inside_collector = true;
  const int program_errno = errno;
  attempt(work);
  errno = program_errno;
  inside_collector = false;
}

}  // namespace warpglass::collect
