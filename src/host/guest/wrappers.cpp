// The preloaded library's exports. Each wrapper calls the real function once, with the program's
// arguments, and gives back its result and errno. A cancelled thread unwinds through them.
#include <dlfcn.h>
#include <linux/futex.h>
#include <pthread.h>

#include <cerrno>
#include <ctime>

#include "host/guest/spool_writer.h"
#include "host/guest/system_call.h"

namespace warpglass::host {
namespace {

constinit std::array<std::atomic<void*>, kCallNames.size()> real_functions{};
int (*read_clock)(clockid_t, timespec*) = nullptr;

[[gnu::noinline]] void* resolve(Call call) {
  const char* const symbol = kCallNames[static_cast<size_t>(call)].symbol;
  void* function = dlsym(RTLD_NEXT, symbol);
  // Before glibc 2.36 that gives the oldest version, whose condition variables differ.
  if ((call == Call::k_pthread_cond_wait || call == Call::k_pthread_cond_timedwait) &&
      function == dlvsym(RTLD_NEXT, symbol, "GLIBC_2.2.5")) {
    function = dlvsym(RTLD_NEXT, symbol, "GLIBC_2.3.2");
  }
  real_functions[static_cast<size_t>(call)].store(function, std::memory_order_relaxed);
  return function;
}

// Only another library's constructor can come before ours, and find a function unresolved.
template <typename... Arguments>
long call_real(Call call, Arguments... arguments) {
  void* function = real_functions[static_cast<size_t>(call)].load(std::memory_order_relaxed);
  if (function == nullptr) function = resolve(call);
  return reinterpret_cast<long (*)(Arguments...)>(function)(arguments...);
}

uint64_t guest_time_ns() {
  timespec now{};
  read_clock(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

template <typename... Arguments>
[[gnu::noinline]] long call_timed(Call call, Arguments... arguments) {
  if (shared_spool == nullptr) return call_real(call, arguments...);
  const uint64_t start_ns = guest_time_ns();
  const long result = call_real(call, arguments...);
  const uint64_t end_ns = guest_time_ns();
  if (end_ns - start_ns >= kShortestCallNs) write_entry(call, start_ns, end_ns, 0);
  return result;
}

[[gnu::constructor]] void start_guest() {
  const int program_errno = errno;
  for (size_t call = 0; call < kCallNames.size(); ++call) resolve(static_cast<Call>(call));
  // By version, to get past libraries that fake the time.
  read_clock =
      reinterpret_cast<decltype(read_clock)>(dlvsym(RTLD_NEXT, "clock_gettime", "GLIBC_2.17"));
  if (read_clock != nullptr) attach_spool();
  errno = program_errno;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// The label gives each its symbol, without a clash with the C library's declaration.
#define WARPGLASS_WRAPPER(symbol, shown)                               \
  long wrap_##symbol(long, long, long, long, long, long) asm(#symbol); \
  long wrap_##symbol(long a, long b, long c, long d, long e, long f) { \
    return call_timed(Call::k_##symbol, a, b, c, d, e, f);             \
  }
WARPGLASS_PLAIN_CALLS(WARPGLASS_WRAPPER)

// Locks that are free are the common case, and are not worth two readings of the clock.
long wrap_mutex(pthread_mutex_t* mutex) asm("pthread_mutex_lock");
long wrap_mutex(pthread_mutex_t* mutex) {
  const bool is_free = __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == 0;
  return is_free ? call_real(Call::k_pthread_mutex_lock, mutex)
                 : call_timed(Call::k_pthread_mutex_lock, mutex);
}

long wrap_reader(pthread_rwlock_t* lock) asm("pthread_rwlock_rdlock");
long wrap_reader(pthread_rwlock_t* lock) {
  const bool is_free = __atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED) == 0;
  return is_free ? call_real(Call::k_pthread_rwlock_rdlock, lock)
                 : call_timed(Call::k_pthread_rwlock_rdlock, lock);
}

long wrap_writer(pthread_rwlock_t* lock) asm("pthread_rwlock_wrlock");
long wrap_writer(pthread_rwlock_t* lock) { return call_timed(Call::k_pthread_rwlock_wrlock, lock); }

// Callers of the older version of these two go straight to the C library.
long wrap_condition(void* condition, void* mutex) {
  return call_timed(Call::k_pthread_cond_wait, condition, mutex);
}
asm(".symver wrap_condition, pthread_cond_wait@GLIBC_2.3.2");

long wrap_timed_condition(void* condition, void* mutex, const timespec* limit) {
  return call_timed(Call::k_pthread_cond_timedwait, condition, mutex, limit);
}
asm(".symver wrap_timed_condition, pthread_cond_timedwait@GLIBC_2.3.2");

// C++'s futures and atomic waits, Abseil and Rust wait in this way.
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) asm("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  const long operation = b & FUTEX_CMD_MASK;
  const bool waits =
      number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
  return waits ? call_timed(Call::k_syscall, number, a, b, c, d, e, f)
               : call_real(Call::k_syscall, number, a, b, c, d, e, f);
}

// For the collector, within each call that puts work on a GPU.
void warpglass_note_launch(uint32_t correlation) {
  if (shared_spool == nullptr) return;
  const uint64_t now_ns = guest_time_ns();
  write_entry(Call::kLaunch, now_ns, now_ns, correlation);
}
}
#pragma GCC visibility pop

}  // namespace warpglass::host
