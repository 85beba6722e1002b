#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "host/blocking_calls.h"
#include "host/stack_walk.h"

// The memory that `warpglass record` shares with all the program's processes. A thread takes a
// block and appends to it, and the recorder reads and frees it. Nobody ever waits for anybody, so a
// thread may be killed, forked or interrupted at any point. Only pages in use take memory.
namespace warpglass::host {

// "/proc/PID/fd/N NAME": the recorder's descriptor, and the name that the memory must have.
constexpr const char* kSpoolVariable = "WARPGLASS_HOST_SPOOL";

// It is followed by its frames, the innermost first.
struct SpoolEntry {
  uint64_t start_ns;
  uint64_t end_ns;
  uint32_t correlation;
  uint16_t frames;
  Call call;
  uint8_t whole;
};

struct Spool {
  static constexpr uint32_t kBlocks = 4096;
  static constexpr uint32_t kBlockWords = 6144;
  static constexpr uint32_t kEntryWords = sizeof(SpoolEntry) / sizeof(uint64_t);
  static constexpr uint32_t kFrameWords = sizeof(WalkedFrame) / sizeof(uint64_t);
  static constexpr uint32_t kModules = 8192;

  struct alignas(64) Block {
    std::atomic<uint64_t> owner;  // the process's id above the thread's; 0 if it is free
    std::atomic<uint32_t> words;  // of whole entries
    std::atomic<uint32_t> closed;
  };

  // Frames name it by its index plus 1.
  struct Module {
    std::atomic<uint64_t> key;  // a hash of the rest, stored last
    uint64_t inode;
    uint64_t modified_ns;
    std::array<char, 1000> path;
  };

  std::atomic<uint32_t> blocks_used;  // none past this was ever taken
  std::atomic<uint32_t> is_full;      // saves searching, until the recorder has drained it
  std::atomic<uint32_t> modules_used;
  std::atomic<uint64_t> lost_calls;
  std::atomic<uint64_t> lost_launches;
  std::array<Block, kBlocks> blocks;
  std::array<Module, kModules> modules;
  alignas(4096) std::array<std::array<uint64_t, kBlockWords>, kBlocks> contents;
};

}  // namespace warpglass::host
