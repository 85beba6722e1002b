#include "collect/timeline/sudden_end.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include "collect/core/guest.h"
#include "cuda/loaded_objects.h"

namespace warpglass::collect::timeline {
namespace {

constexpr int kMostWaitingMilliseconds = 2000;

void (*wake_before_end)() = nullptr;
std::atomic<bool> end_waits = false;
std::atomic<bool> end_is_allowed = false;

void wait_for_last_records() {
  if (getpid() != guest_of) return;
  end_waits = true;
  wake_before_end();
  for (int waited = 0; waited < kMostWaitingMilliseconds && !end_is_allowed; ++waited) {
    const timespec millisecond{0, 1'000'000};
    nanosleep(&millisecond, nullptr);
  }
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
  wait_for_last_records();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void delay_sudden_end(void (*wake)()) {
  wake_before_end = wake;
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

bool sudden_end_waits() { return end_waits; }

void allow_sudden_end() { end_is_allowed = true; }

}  // namespace warpglass::collect::timeline
