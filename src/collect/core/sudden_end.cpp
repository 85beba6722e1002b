#include "collect/core/sudden_end.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "collect/core/clock.h"
#include "collect/core/guest.h"
#include "cuda/loaded_objects.h"

namespace warpglass::collect {
namespace {

constexpr uint64_t kLongestDelayNs = 5 * kNsInSecond;

std::atomic<sem_t*> saver = nullptr;  // null while there is nothing to save
std::atomic<uint64_t> end_deadline_ns = 0;
std::atomic<int> deferred_signal = 0;

// Gives whether the end must still wait.
bool ask_for_last_records() {
  sem_t* const wake = saver;
  if (wake == nullptr || getpid() != guest_of) return false;
  uint64_t none = 0;
  if (end_deadline_ns.compare_exchange_strong(none, now_ns() + kLongestDelayNs)) sem_post(wake);
  return now_ns() < end_deadline_ns;
}

void wait_for_last_records() {
  const timespec millisecond{0, 1'000'000};
  while (ask_for_last_records()) nanosleep(&millisecond, nullptr);
}

// In case the call never ends, and nothing can be saved without it.
bool send_again_at_deadline(int signal) {
  sigevent event{};
  event.sigev_signo = signal;
  event.sigev_notify = SIGEV_SIGNAL;
  const itimerspec time{{}, as_timespec(end_deadline_ns)};
  int timer = 0;
  // The library's timer_create is not safe in a signal handler.
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
         syscall(SYS_timer_settime, timer, TIMER_ABSTIME, &time, nullptr) == 0;
}

// Forked workers end so, those of Python's multiprocessing too.
[[noreturn]] void on_immediate_exit(int status) {
  wait_for_last_records();
  // In an executable without PIE, _exit's own address may lead back here.
  for (;;) syscall(SYS_exit_group, status);
}

void on_fatal_signal(int signal) {
  // A handler that the program set later may call the one that it replaced.
  struct sigaction current {};
  if (sigaction(signal, nullptr, &current) != 0 || current.sa_handler != on_fatal_signal) return;
  if (open_calls != 0 && signal != SIGABRT) {
    const int program_errno = errno;
    deferred_signal = signal;
    const bool is_deferred = ask_for_last_records() && send_again_at_deadline(signal);
    errno = program_errno;
    if (is_deferred) return;
  }
  wait_for_last_records();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void delay_sudden_end(sem_t& wake) {
  saver = &wake;
  cuda::visit_loaded_objects([](const cuda::LoadedObject& object) {
    if (!object.path().empty() && object.path().find("/libpython") == std::string_view::npos)
      return;
    for (const char* name : {"_exit", "_Exit"}) {
      object.redirect_import(name, reinterpret_cast<void*>(on_immediate_exit));
    }
  });
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGABRT}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action = {};
    action.sa_handler = on_fatal_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

bool sudden_end_waits() { return end_deadline_ns != 0; }

void allow_sudden_end() {
  saver = nullptr;
  take_deferred_signal();
}

void take_deferred_signal() {
  const int signal = deferred_signal;
  if (signal == 0 || getpid() != guest_of) return;
  wait_for_last_records();
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
}

}  // namespace warpglass::collect
