#include "host/thread_poller.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace warpglass::host {
namespace {

// A `stat` file, whose fields proc(5) numbers from 1.
class StatFile {
 public:
  enum Field { kParent = 4, kUserTicks = 14, kSystemTicks = 15, kCore = 39 };

  explicit StatFile(const std::string& folder) : text_(read_proc_file(folder + "/stat")) {}

  // A thread that has ended stays listed until its process is waited for.
  [[nodiscard]] bool is_alive() const { return at(3) != text_.size() && text_[at(3)] != 'Z'; }
  [[nodiscard]] uint64_t number(Field field) const {
    return std::strtoull(text_.c_str() + at(field), nullptr, 10);
  }
  [[nodiscard]] std::string name() const {
    const size_t start = text_.find('(') + 1;
    return text_.substr(start, text_.rfind(')') - start);
  }

 private:
  [[nodiscard]] size_t at(int field) const {
    size_t place = text_.rfind(')');
    for (int number = 2; number < field && place != std::string::npos; ++number) {
      place = text_.find(' ', place + 1);
    }
    return place == std::string::npos ? text_.size() : place + 1;
  }

  std::string text_;
};

}  // namespace

ThreadPoller::ThreadPoller(HostWriter& writer)
    : writer_(writer),
      has_schedstat_(read_proc_file("/proc/self/schedstat").find_first_of("123456789") !=
                     std::string::npos),
      last_poll_ns_(clock_ns()),
      known_processes_(numbered_entries("/proc")) {}

void ThreadPoller::find_processes() {
  std::vector<uint32_t> present = numbered_entries("/proc");
  std::map<uint32_t, uint32_t> parents;
  for (const uint32_t pid : present) {
    if (std::ranges::binary_search(known_processes_, pid)) continue;
    parents[pid] = StatFile(fmt::format("/proc/{}", pid)).number(StatFile::kParent);
  }
  const auto own = static_cast<uint32_t>(getpid());
  // Ids come round again, so a child may stand before its parent.
  for (size_t before = SIZE_MAX;
       std::exchange(before, descendants_.size()) != descendants_.size();) {
    for (const auto& [pid, parent] : parents) {
      if (parent == own || descendants_.contains(parent)) descendants_.insert(pid);
    }
  }
  std::erase_if(descendants_,
                [&](uint32_t pid) { return !std::ranges::binary_search(present, pid); });
  known_processes_ = std::move(present);
}

void ThreadPoller::write_idle(Thread& thread) {
  if (thread.idle.duration_ns > 0) writer_.add(thread.idle);
}

void ThreadPoller::poll_thread(uint32_t pid, uint32_t tid, uint64_t now_ns) {
  const std::string folder = fmt::format("/proc/{}/task/{}", pid, tid);
  uint64_t running_ns = 0;
  uint64_t waiting_ns = 0;
  if (has_schedstat_) {
    const std::string times = read_proc_file(folder + "/schedstat");
    char* rest = nullptr;
    running_ns = std::strtoull(times.c_str(), &rest, 10);
    waiting_ns = std::strtoull(rest, nullptr, 10);
  } else {
    const StatFile stat(folder);
    running_ns = (stat.number(StatFile::kUserTicks) + stat.number(StatFile::kSystemTicks)) *
                 (1'000'000'000 / sysconf(_SC_CLK_TCK));
  }
  const auto [known, is_new] = threads_.try_emplace(tid);
  Thread& thread = known->second;
  thread.is_alive = true;
  if (is_new) {
    const uint64_t start_ns = now_ns - std::min(now_ns, running_ns + waiting_ns);
    thread.idle = {Event::Kind::kUsage, pid, tid, std::min(last_poll_ns_, start_ns)};
  } else if (running_ns <= thread.running_ns && waiting_ns <= thread.waiting_ns) {
    thread.idle.duration_ns = now_ns - thread.idle.start_ns;
    return;
  }

  // The kernel brings these sums up to date at ticks only. What does not fit is kept for later.
  Event used = thread.idle;
  used.start_ns = thread.idle.end_ns();
  used.duration_ns = now_ns - used.start_ns;
  used.running_ns =
      std::min(running_ns - std::min(running_ns, thread.running_ns), used.duration_ns);
  used.waiting_ns = std::min(waiting_ns - std::min(waiting_ns, thread.waiting_ns),
                             used.duration_ns - used.running_ns);
  thread.running_ns += used.running_ns;
  thread.waiting_ns += used.waiting_ns;
  const StatFile stat(folder);
  used.core = stat.number(StatFile::kCore);
  if (stat.is_alive() && std::exchange(thread.name, stat.name()) != thread.name) {
    writer_.name_thread(pid, tid, thread.name);
  }
  write_idle(thread);
  writer_.add(used);
  thread.idle.start_ns = now_ns;
  thread.idle.duration_ns = 0;
}

void ThreadPoller::poll(const std::set<uint32_t>& also) {
  descendants_.insert(also.begin(), also.end());
  find_processes();
  const uint64_t now_ns = clock_ns();
  for (const uint32_t pid : descendants_) {
    for (const uint32_t tid : numbered_entries(fmt::format("/proc/{}/task", pid))) {
      poll_thread(pid, tid, now_ns);
    }
  }
  for (auto next = threads_.begin(); next != threads_.end();) {
    const auto thread = next++;
    if (std::exchange(thread->second.is_alive, false)) continue;
    write_idle(thread->second);
    threads_.erase(thread);
  }
  last_poll_ns_ = now_ns;
}

void ThreadPoller::finish() {
  for (auto& [tid, thread] : threads_) write_idle(thread);
}

}  // namespace warpglass::host
