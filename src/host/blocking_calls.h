#pragma once

#include <array>
#include <cstdint>

// The C library's functions that are timed, each with the name under which it is shown. All take at
// most six integers or pointers, and return one.
// clang-format off
#define WARPGLASS_PLAIN_CALLS(CALL)                                                               \
  CALL(pthread_mutex_timedlock, pthread_mutex_timedlock)                                          \
  CALL(pthread_mutex_clocklock, pthread_mutex_clocklock)                                          \
  CALL(pthread_rwlock_timedrdlock, pthread_rwlock_timedrdlock)                                    \
  CALL(pthread_rwlock_timedwrlock, pthread_rwlock_timedwrlock)                                    \
  CALL(pthread_cond_clockwait, pthread_cond_clockwait)                                            \
  CALL(pthread_barrier_wait, pthread_barrier_wait) CALL(pthread_join, pthread_join)               \
  CALL(sem_wait, sem_wait) CALL(sem_timedwait, sem_timedwait) CALL(sem_clockwait, sem_clockwait)  \
  CALL(sleep, sleep) CALL(usleep, usleep) CALL(nanosleep, nanosleep)                              \
  CALL(clock_nanosleep, clock_nanosleep) CALL(pause, pause) CALL(sigwait, sigwait)                \
  CALL(sigtimedwait, sigtimedwait) CALL(sigsuspend, sigsuspend)                                   \
  CALL(poll, poll) CALL(__poll_chk, poll) CALL(ppoll, ppoll) CALL(__ppoll_chk, ppoll)             \
  CALL(select, select) CALL(pselect, pselect) CALL(epoll_wait, epoll_wait)                        \
  CALL(epoll_pwait, epoll_pwait)                                                                  \
  CALL(read, read) CALL(__read_chk, read) CALL(readv, readv) CALL(pread, pread)                   \
  CALL(pread64, pread) CALL(__pread_chk, pread) CALL(__pread64_chk, pread) CALL(write, write)     \
  CALL(writev, writev) CALL(pwrite, pwrite) CALL(pwrite64, pwrite) CALL(open, open)               \
  CALL(open64, open) CALL(openat, openat) CALL(openat64, openat) CALL(fsync, fsync)               \
  CALL(fdatasync, fdatasync) CALL(msync, msync) CALL(flock, flock) CALL(ioctl, ioctl)             \
  CALL(fopen, fopen) CALL(fopen64, fopen) CALL(fclose, fclose) CALL(fread, fread)                 \
  CALL(__fread_chk, fread) CALL(fgets, fgets) CALL(__fgets_chk, fgets) CALL(fwrite, fwrite)       \
  CALL(fflush, fflush)                                                                            \
  CALL(accept, accept) CALL(accept4, accept4) CALL(connect, connect) CALL(recv, recv)             \
  CALL(__recv_chk, recv) CALL(recvfrom, recvfrom) CALL(__recvfrom_chk, recvfrom)                  \
  CALL(recvmsg, recvmsg) CALL(send, send) CALL(sendto, sendto) CALL(sendmsg, sendmsg)             \
  CALL(wait, wait) CALL(waitpid, waitpid) CALL(waitid, waitid) CALL(wait3, wait3)                 \
  CALL(wait4, wait4) CALL(system, system)

// These have wrappers of their own.
#define WARPGLASS_ALL_CALLS(CALL)                                                                 \
  WARPGLASS_PLAIN_CALLS(CALL)                                                                     \
  CALL(pthread_mutex_lock, pthread_mutex_lock) CALL(pthread_rwlock_rdlock, pthread_rwlock_rdlock) \
  CALL(pthread_rwlock_wrlock, pthread_rwlock_wrlock) CALL(pthread_cond_wait, pthread_cond_wait)   \
  CALL(pthread_cond_timedwait, pthread_cond_timedwait) CALL(syscall, futex)
// clang-format on

namespace warpglass::host {

constexpr uint64_t kShortestCallNs = 50'000;

#define WARPGLASS_CALL_NUMBER(symbol, shown) k_##symbol,
enum class Call : uint8_t { WARPGLASS_ALL_CALLS(WARPGLASS_CALL_NUMBER) kLaunch };
#undef WARPGLASS_CALL_NUMBER

struct CallName {
  const char* symbol;
  const char* shown;
};

#define WARPGLASS_CALL_NAME(symbol, shown) CallName{#symbol, #shown},
inline constexpr std::array kCallNames{WARPGLASS_ALL_CALLS(WARPGLASS_CALL_NAME)};
#undef WARPGLASS_CALL_NAME

}  // namespace warpglass::host
