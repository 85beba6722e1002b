#pragma once

#include <map>
#include <unordered_map>

#include "host/host_writer.h"
#include "host/perf_events.h"

namespace warpglass::host {

// Where a process has which file's code.
class CodeMap {
 public:
  struct Mapping {
    uint64_t end = 0;
    uint64_t file_offset = 0;
    uint32_t module = 0;  // 0 for memory that is no file's
  };

  // It replaces what it overlaps.
  void add(uint64_t start, Mapping mapping);
  CodePlace find(uint64_t instruction, HostWriter& writer) const;

 private:
  void split_at(uint64_t address);

  std::map<uint64_t, Mapping> mappings_;
};

// Turns the kernel's records into samples with stacks, and into the threads' states. It keeps only
// the threads and processes that are alive.
class PerfDecoder {
 public:
  explicit PerfDecoder(HostWriter& writer) : writer_(writer) {}

  void add(const PerfRecord& record);
  // Ends the states of the threads that are still there.
  void finish(uint64_t time_ns);

 private:
  struct Thread {
    Event state;  // without its duration
    std::string name;
  };
  struct Process {
    CodeMap code;
    uint32_t threads = 0;
  };

  Thread& thread_of(uint32_t pid, uint32_t tid);
  void change_state(Thread& thread, Event::Kind state, uint64_t time_ns, uint32_t core);
  void on_sample(const PerfRecord& record);
  void on_switch(const PerfRecord& record);
  void on_mapping(const PerfRecord& record);
  void on_name(const PerfRecord& record);
  void on_fork(const PerfRecord& record);
  void on_exit(const PerfRecord& record);

  HostWriter& writer_;
  std::unordered_map<uint32_t, Thread> threads_;
  std::unordered_map<uint32_t, Process> processes_;
  std::array<WalkedFrame, kMaxFrames> frames_{};
};

}  // namespace warpglass::host
