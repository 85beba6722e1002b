#pragma once

#include <map>
#include <set>

#include "host/host_writer.h"

namespace warpglass::host {

// Reads from /proc how long each thread of this process's descendants has run, and waited for a
// core. It is all that there is without perf events, and they cannot see a wait after a wake-up.
class ThreadPoller {
 public:
  explicit ThreadPoller(HostWriter& writer);

  // `also` are processes of the program that may have lost their parent.
  void poll(const std::set<uint32_t>& also);
  void finish();

 private:
  struct Thread {
    Event idle;  // the time since the thread last ran, which is not written yet
    uint64_t running_ns = 0;
    uint64_t waiting_ns = 0;
    std::string name;
    bool is_alive = false;
  };

  void find_processes();
  void poll_thread(uint32_t pid, uint32_t tid, uint64_t now_ns);
  void write_idle(Thread& thread);

  HostWriter& writer_;
  bool has_schedstat_;
  uint64_t last_poll_ns_;
  std::vector<uint32_t> known_processes_;
  std::set<uint32_t> descendants_;
  std::map<uint32_t, Thread> threads_;
};

}  // namespace warpglass::host
