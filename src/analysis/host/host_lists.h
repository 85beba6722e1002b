#pragma once

#include "analysis/host/host_tree.h"

// The host's flat lists: which functions, which threads, which blocking calls?
namespace warpglass::analysis {

struct HostFunctionRow {
  const profile::host::Function* function = nullptr;
  HostTimes self;
  HostTimes total;  // recursion counts once
};

// By their own CPU time, then by all that they cause.
std::vector<HostFunctionRow> host_function_rows(const HostTree& tree);

struct HostThreadRow {
  const profile::host::Process* process = nullptr;
  uint32_t id = 0;
  const profile::host::Thread* thread = nullptr;
  profile::host::WorkSum work;
  std::string cores;  // "0-3,8"
  // These three need perf events.
  uint64_t switches = 0;
  uint64_t preemptions = 0;
  uint64_t migrations = 0;
};

// Those that launch GPU work first, and then by running time.
std::vector<HostThreadRow> host_thread_rows(const profile::host::Host& host);

// The calls of one function from one line, in one group of threads.
struct BlockingCallRow {
  std::string_view program;
  std::string_view threads;
  std::string_view call;
  std::string_view caller;  // empty if only the system's code is on the stack
  std::string_view file;
  uint32_t line = 0;
  uint64_t calls = 0;
  uint64_t total_ns = 0;
  uint64_t longest_ns = 0;
  bool holds_up_launches = false;  // one of those threads launches GPU work
};

// Those that hold up launches first, and then by time.
std::vector<BlockingCallRow> blocking_call_rows(const profile::host::Host& host);

}  // namespace warpglass::analysis
