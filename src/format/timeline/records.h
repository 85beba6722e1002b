#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// What a timeline holds. Times are ns of the host's CLOCK_MONOTONIC, those of the GPU's work too.
// Ids hold within one process's file. See docs/contributing/format.md.
namespace warpglass::format::timeline {

// A text of a Definitions chunk, or 0 for none. One text may have several ids.
using NameId = uint32_t;
// Joins GPU work to the Call that asked for it; 0 for none. All nodes of a graph launch share one.
using Correlation = uint32_t;

constexpr uint32_t kNoGpu = UINT32_MAX;

// Written when recording starts, and again whenever it goes on after a pause. The last chunk with
// the same start_ns holds: it is written again with its end when recording stops.
struct Window {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;             // 0 while it is open, so also if the process was killed
  int64_t realtime_offset_ns = 0;  // added to a time, it gives CLOCK_REALTIME
  uint64_t process_start_ns = 0;   // to 10 ms; 0 if unknown
  bool cut_at_start = false;       // by --delay or cudaProfilerStart
  bool cut_at_end = false;         // by --duration or cudaProfilerStop
  // Memory that was allocated or freed while recording was off has its last record too.
  bool follows_allocations = false;

  bool operator==(const Window&) const = default;
};

struct Gpu {
  uint32_t id = 0;  // the process's own ordinal
  std::string name;
  std::string uuid;  // as nvidia-smi shows it; the same in all processes that share the GPU
  uint32_t arch = 0;
  uint32_t sm_count = 0;
  uint64_t memory_bytes = 0;

  bool operator==(const Gpu&) const = default;
};

// The most that a GPU can do, by the driver's word. 0 is unknown.
struct GpuSpeed {
  uint32_t gpu = 0;
  uint32_t clock_khz = 0;
  uint64_t dram_bytes_per_s = 0;

  bool operator==(const GpuSpeed&) const = default;
};

// The name of a thread or a stream. A later one replaces an earlier one. Many have none.
struct Label {
  uint32_t id = 0;
  std::string name;

  bool operator==(const Label&) const = default;
};

// These stand before the first batch that uses them.
struct Definitions {
  NameId first_name = 1;
  std::vector<std::string> names;  // numbered on from first_name; kernels by mangled symbol
  std::vector<Gpu> gpus;
  std::vector<Label> threads;
  std::vector<Label> streams;
  std::vector<GpuSpeed> speeds;

  bool operator==(const Definitions&) const = default;
};

// A call of the runtime or the driver. Driver calls that the runtime makes are not listed.
struct Call {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  NameId name = 0;      // such as cudaLaunchKernel or cuMemAlloc, without a version suffix
  uint32_t thread = 0;  // the system's id
  Correlation correlation = 0;
  uint32_t result = 0;
  bool is_driver = false;

  bool operator==(const Call&) const = default;
};

// What all work on a stream has.
struct Work {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  Correlation correlation = 0;
  uint32_t gpu = 0;
  uint32_t context = 0;
  uint32_t stream = 0;  // unique in the process
  uint32_t graph = 0;   // 0 unless it is a graph's node
  uint64_t node = 0;    // the same in each launch of the graph

  bool operator==(const Work&) const = default;
};

// With --graphs whole, a launch of a graph is one of these too. Its grid is 0.
struct Kernel : Work {
  NameId name = 0;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t registers = 0;
  uint32_t static_shared_bytes = 0;
  uint32_t dynamic_shared_bytes = 0;
  uint32_t local_bytes = 0;  // of each thread
  uint64_t grid_id = 0;      // the driver's, as in format::Launch

  bool operator==(const Kernel&) const = default;
};

enum class Memory : uint8_t { kUnknown, kPageable, kPinned, kDevice, kArray, kManaged };

enum class Direction : uint8_t {
  kUnknown,
  kHostToDevice,
  kDeviceToHost,
  kDeviceToDevice,
  kHostToHost,
  kPeerToPeer,
};

struct Copy : Work {
  uint64_t bytes = 0;
  Direction direction = Direction::kUnknown;
  Memory from = Memory::kUnknown;
  Memory to = Memory::kUnknown;
  bool is_async = false;
  uint32_t from_gpu = kNoGpu;  // these two for kPeerToPeer
  uint32_t to_gpu = kNoGpu;

  bool operator==(const Copy&) const = default;
};

struct Memset : Work {
  uint64_t bytes = 0;
  uint32_t value = 0;
  Memory memory = Memory::kUnknown;

  bool operator==(const Memset&) const = default;
};

// Its times are those of the host's call.
struct Sync {
  enum class Kind : uint8_t { kUnknown, kEvent, kStreamWaitsForEvent, kStream, kContext };
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  Correlation correlation = 0;
  Kind kind = Kind::kUnknown;
  uint32_t gpu = kNoGpu;
  uint32_t context = 0;
  uint32_t stream = 0;  // 0 for none
  uint32_t event = 0;   // 0 for none

  bool operator==(const Sync&) const = default;
};

struct Allocation {
  uint64_t time_ns = 0;
  Correlation correlation = 0;
  bool is_release = false;
  Memory memory = Memory::kUnknown;
  uint32_t gpu = kNoGpu;
  uint32_t stream = 0;  // 0 unless it is stream-ordered
  uint64_t address = 0;
  uint64_t bytes = 0;

  bool operator==(const Allocation&) const = default;
};

// What the driver did for managed memory. It belongs to no call.
struct Paging {
  enum class Kind : uint8_t {
    kToDevice,
    kToHost,
    kBetweenDevices,
    kGpuFaults,
    kCpuFault,  // it has no duration
    kThrashing,
    kThrottling,
  };
  enum class Cause : uint8_t { kUnknown, kUser, kFault, kPrefetch, kEviction, kAccessCounters };
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  Kind kind = Kind::kToDevice;
  Cause cause = Cause::kUnknown;  // of a migration; kPrefetch is the driver's guess, kUser asked
  uint32_t gpu = kNoGpu;          // for kBetweenDevices the destination
  uint64_t address = 0;
  uint64_t bytes = 0;   // of a migration, or of thrashing
  uint32_t faults = 0;  // of kGpuFaults and kCpuFault

  bool operator==(const Paging&) const = default;
};

// An NVTX range or mark, or a call of a library. It is written when it ends.
struct Range {
  enum class Kind : uint8_t {
    kPushed,   // nested within its thread and domain
    kStarted,  // may end on another thread; `thread` started it
    kMark,     // it has no duration
    kLibrary,  // nested; the domain is the library, such as cuBLAS, and the name its function
  };
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  Kind kind = Kind::kPushed;
  NameId name = 0;
  NameId domain = 0;
  uint32_t thread = 0;
  uint32_t colour = 0;   // ARGB; 0 for none
  bool is_open = false;  // it had not ended when recording stopped, which end_ns then gives
  // These are of a call of MPI or NCCL, and 0 where they are not known.
  uint64_t bytes = 0;
  NameId group = 0;  // those who take part in a collective; all of them have the same text
  uint32_t members = 0;

  bool operator==(const Range&) const = default;
};

// Host time that the driver or the recording took, not the program's own code.
struct Overhead {
  enum class Kind : uint8_t {
    kRecording,          // CUPTI's buffers, instrumentation and set-up
    kCompiling,          // the driver compiles PTX
    kModuleLoading,      // lazily, within a call
    kFunctionLoading,    // the same
    kCommandBufferFull,  // a launch waits, since the host is far ahead of the GPU
  };
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  Kind kind = Kind::kRecording;
  uint32_t thread = 0;  // 0 if unknown
  Correlation correlation = 0;

  bool operator==(const Overhead&) const = default;
};

// One chunk's records. The collector sorts each list by its start. Batches overlap in time, and
// work may stand in an earlier or a later batch than its call.
struct Batch {
  std::vector<Call> calls;
  std::vector<Kernel> kernels;
  std::vector<Copy> copies;
  std::vector<Memset> memsets;
  std::vector<Sync> syncs;
  std::vector<Allocation> allocations;
  std::vector<Paging> paging;
  std::vector<Range> ranges;
  std::vector<Overhead> overheads;

  bool operator==(const Batch&) const = default;
};

template <typename Record>
uint64_t start_of(const Record& record) {
  return record.start_ns;
}
template <typename Record>
uint64_t end_of(const Record& record) {
  return record.end_ns;
}
inline uint64_t start_of(const Allocation& allocation) { return allocation.time_ns; }
inline uint64_t end_of(const Allocation& allocation) { return allocation.time_ns; }

// Calls `visit` with each list of a batch, in their order on disk.
template <typename SomeBatch, typename Visit>
void for_each_list(SomeBatch& batch, Visit visit) {
  visit(batch.calls);
  visit(batch.kernels);
  visit(batch.copies);
  visit(batch.memsets);
  visit(batch.syncs);
  visit(batch.allocations);
  visit(batch.paging);
  visit(batch.ranges);
  visit(batch.overheads);
}

}  // namespace warpglass::format::timeline
