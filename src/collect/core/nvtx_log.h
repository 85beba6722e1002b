#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_set>

#include "base/autograd.h"
#include "collect/core/names.h"

namespace warpglass::collect {

struct NvtxDomain {
  std::string name;  // empty for the default one
  bool is_library = false;
  NameId id = 0;
};

// What a call of MPI or NCCL moves, as in format::timeline::Range.
struct Exchange {
  uint64_t bytes = 0;
  const std::string* group = nullptr;  // from NvtxLog::register_text
  uint32_t members = 0;
};

struct NvtxEvent {
  const NvtxDomain* domain = nullptr;
  std::string_view text;
  uint32_t colour = 0;
  Exchange exchange;
};

// The program's NVTX ranges and library calls, on their way to the timeline. NVTX may start long
// before CUDA, or without it, so they wait here, up to a limit. Each thread has a list of its own.
class NvtxLog {
 public:
  using Range = format::timeline::Range;

  NvtxLog();
  // It is never destroyed, and goes on in a forked child.
  static NvtxLog& of_process();

  Names& names() { return names_; }

  // These three give handles that stay valid.
  const NvtxDomain* domain(std::string_view name);
  // For calls that the collector itself follows. The program's domain of that name is another.
  const NvtxDomain* own_library(std::string_view name) { return find_domain(name, true); }
  const std::string* register_text(std::string text);

  // These two give the range's depth in its domain; pop gives -1 if none is open.
  int push(const NvtxEvent& event);
  int pop(const NvtxDomain* domain, const std::optional<Exchange>& exchange = {});
  uint64_t start(const NvtxEvent& event);
  void end(uint64_t id);
  void mark(const NvtxEvent& event);
  void name_thread(uint32_t thread, std::string name);

  // Takes the value of --nvtx. It holds for the ranges that are open already too.
  void want(std::string name);
  // This thread launches a kernel or a graph.
  void note_launch();
  // Whether this thread is in a pushed range of the wanted name, or one has been started anywhere.
  // An autograd thread is also in the ranges of the thread for which it works.
  [[nodiscard]] bool in_wanted_range();
  [[nodiscard]] bool has_named(uint32_t thread);

  // From now on it keeps the ranges that end, cut off at `time_ns`. At first it keeps all.
  void keep_from(uint64_t time_ns);
  // Forgets what it holds, and keeps nothing until keep_from().
  void keep_nothing();
  // The names are numbered anew, for the next file. Nothing may be kept at the time.
  void forget_names();
  // These append the ranges that have ended, and those that have not.
  void take_ended(std::vector<Range>& ranges);
  void list_open(uint64_t end_ns, std::vector<Range>& ranges);
  uint64_t take_dropped() { return dropped_.exchange(0); }

 private:
  struct OpenRange {
    uint64_t start_ns = 0;
    const NvtxDomain* domain = nullptr;
    std::string text;
    uint32_t colour = 0;
    uint32_t thread = 0;
    Exchange exchange;
    bool is_wanted = false;
  };
  struct ThreadLog;

  const NvtxDomain* find_domain(std::string_view name, bool is_library);
  ThreadLog& own_log();
  [[nodiscard]] bool is_wanted(const OpenRange& range) const;
  void open(OpenRange& range, const NvtxEvent& event, uint32_t thread) const;
  Range describe(const OpenRange& range, Range::Kind kind, uint64_t end_ns);
  void keep(ThreadLog& log, const OpenRange& range, Range::Kind kind, uint64_t end_ns);
  void restart_in_child();

  static constexpr uint64_t kNever = UINT64_MAX;

  // Threads read it without a lock, so an earlier one is never freed.
  std::atomic<const std::string*> wanted_ = nullptr;
  Names names_;
  std::atomic<uint64_t> keep_from_ns_ = 0;
  std::atomic<bool> has_reader_ = false;
  std::atomic<uint64_t> waiting_ = 0;  // counted until there is a reader
  std::atomic<uint64_t> dropped_ = 0;
  std::atomic<int> wanted_started_ = 0;
  unsigned thread_key_ = 0;

  std::mutex mutex_;  // for the rest; taken before a thread's
  std::vector<std::shared_ptr<ThreadLog>> threads_;
  std::map<std::pair<std::string, bool>, NvtxDomain> domains_;
  std::unordered_set<std::string> registered_;
  std::map<uint64_t, OpenRange> started_;
  uint64_t last_started_ = 0;
  std::map<uint32_t, std::string> named_threads_;
  AutogradCaller autograd_caller_;
};

// This thread's calls of with_nvtx_log that have not ended. A signal handler may interrupt one.
inline thread_local volatile sig_atomic_t nvtx_depth = 0;

// No exception may reach the program, so without memory a call does nothing.
template <typename Work>
auto with_nvtx_log(Work work) noexcept {
  struct Scope {
    Scope() { nvtx_depth = nvtx_depth + 1; }
    ~Scope() { nvtx_depth = nvtx_depth - 1; }
  } const scope;
  try {
    return work(NvtxLog::of_process());
  } catch (const std::exception&) {
    return decltype(work(NvtxLog::of_process()))();
  }
}

}  // namespace warpglass::collect
