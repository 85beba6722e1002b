#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "format/chunk_file.h"

// What `record --cpu` writes: one chunk file for all the processes that it ran. Times are ns of
// CLOCK_MONOTONIC, as in the timeline. See docs/contributing/format.md.
namespace warpglass::format::host {

constexpr const char* kExtension = ".wgh";

constexpr size_t kMaxChunkEvents = size_t{1} << 17;

struct Run {
  std::string host;
  int64_t realtime_offset_ns = 0;  // added to a time, it gives CLOCK_REALTIME
  uint64_t shortest_call_ns = 0;   // blocking calls below this were left out
  uint64_t sample_period_ns = 0;   // of a thread's CPU time; 0 without perf events
  bool samples_system_time = false;
  std::string refusal;  // why there are no perf events, and the remedy

  bool operator==(const Run&) const = default;
};

// Modules are numbered from kFirstModule, in the order of their definitions.
enum : uint32_t {
  kCutModule = 0,      // stands for frames of a stack that could not be followed
  kUnknownModule = 1,  // code that belongs to no file, as a JIT compiler's
  kCallModule = 2,     // the innermost frame of a blocking call; its address tells which
  kFirstModule = 3,
};

// An address as the module's ELF file has it. That of a caller lies within its call instruction.
struct Location {
  uint32_t module = kCutModule;
  uint64_t address = 0;

  auto operator<=>(const Location&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Stacks are numbered from 1, in the order of their definitions; 0 is the empty one.
struct Stack {
  uint32_t caller = 0;  // less than its own number
  Location location;

  bool operator==(const Stack&) const = default;
};

// A later name replaces an earlier one. A process is named by the thread whose id is its own.
struct ThreadName {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string name;

  bool operator==(const ThreadName&) const = default;
};

// These stand before the events that use them.
struct Definitions {
  std::vector<std::string> modules;
  std::vector<Stack> stacks;
  std::vector<ThreadName> threads;

  bool operator==(const Definitions&) const = default;
};

struct Event {
  enum class Kind : uint8_t {
    kRunning,  // this and the next two are from perf events, and exact
    kWaiting,  // for a core
    kBlocked,
    kUsage,  // from /proc: how much of the interval the thread ran, and waited for a core
    kSample,
    kCall,
    kLaunch,  // of any work on a GPU
  };
  Kind kind = Kind::kRunning;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t start_ns = 0;
  uint64_t duration_ns = 0;  // 0 for a sample or a launch
  uint32_t stack = 0;
  uint32_t core = 0;         // of kRunning; of kUsage the last one
  uint32_t correlation = 0;  // of kLaunch
  uint64_t running_ns = 0;   // these two of kUsage
  uint64_t waiting_ns = 0;

  [[nodiscard]] uint64_t end_ns() const { return start_ns + duration_ns; }
  // The part of it within these times, if there is one.
  [[nodiscard]] std::optional<Event> within(uint64_t from_ns, uint64_t to_ns) const;
  bool operator==(const Event&) const = default;
};

// A function at a location, and the line that it had reached.
struct SourceFrame {
  std::string symbol;
  std::string file;  // empty without debug information
  uint32_t line = 0;

  bool operator==(const SourceFrame&) const = default;
};

// Written after the run, for the locations that have a name.
struct Symbol {
  Location location;
  std::vector<SourceFrame> frames;  // the function, then those that are inlined into it there

  bool operator==(const Symbol&) const = default;
};

// Totals so far: the last such chunk holds.
struct Lost {
  uint64_t samples = 0;
  uint64_t switches = 0;  // and the other notes of the kernel's: forks, exits and mappings
  uint64_t calls = 0;
  uint64_t launches = 0;
  uint64_t completed_stacks = 0;  // whose outer frames were lost, and taken from other stacks

  bool operator==(const Lost&) const = default;
};

Bytes encode(const Run& run);
Bytes encode(const Definitions& definitions);
Bytes encode(const std::vector<Event>& events);  // smallest if sorted by kind, thread and time
Bytes encode(const std::vector<Symbol>& symbols);
Bytes encode(const Lost& lost);

// These throw Error for a damaged payload. Numbers of stacks and modules are not checked.
Run decode_run(ByteView payload);
Definitions decode_definitions(ByteView payload);
std::vector<Event> decode_events(ByteView payload);
std::vector<Symbol> decode_symbols(ByteView payload);
Lost decode_lost(ByteView payload);

// By name; none if the profile cannot be listed.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& profile);

}  // namespace warpglass::format::host
