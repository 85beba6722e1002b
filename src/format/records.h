#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/site_table.h"
#include "format/chunk_type.h"

// What a profile holds besides events, one struct for each kind of chunk. See
// docs/contributing/format.md.
namespace warpglass::format {

// Which launches and blocks were to be traced.
struct Selection {
  std::string kernel;  // a regular expression; empty for all
  uint32_t launch_skip = 0;
  uint32_t launch_count = 0;   // 0 for all
  uint32_t sample_blocks = 1;  // blocks whose linear index is a multiple of this are traced
  std::string exclude;         // a regular expression; empty for none
  std::string nvtx;            // the name of a range; empty for all launches
  bool from_start = true;      // or only after cudaProfilerStart
  uint64_t delay_ns = 0;       // from the program's start
  uint64_t duration_ns = 0;    // 0 for no limit

  // Whether it matters where the host stands, or when, as it launches.
  [[nodiscard]] bool depends_on_host() const {
    return !nvtx.empty() || !from_start || delay_ns != 0 || duration_ns != 0;
  }
  [[nodiscard]] bool counts_launches() const { return launch_skip != 0 || launch_count != 0; }
  // Whether it leaves out some kernels, and not only some stretches of time.
  [[nodiscard]] bool chooses_among_kernels() const {
    return !kernel.empty() || !exclude.empty() || !nvtx.empty() || counts_launches();
  }

  bool operator==(const Selection&) const = default;
};

// What was asked of a process.
enum class Task : uint32_t {
  kCalls = 0,
  kCounters = 1,
  kSamples = 2,
  kExecuted = 3,  // how often each instruction ran
  kTimeline = 4,
  kProbes = 5,
  kLimiter = 6,
  kPerSm = 7,   // metrics for each SM
  kReplay = 8,  // not a run: the file holds what replays of the process's launches gave
};

struct Process {
  std::string writer_version;
  std::string host;
  uint32_t pid = 0;
  std::vector<std::string> command;  // encoding and decoding both mask its secrets
  Selection selection;
  Task task = Task::kCalls;
  uint32_t parent_pid = 0;
  uint32_t rank = 0;   // in an MPI or Slurm job; the children of a rank have it too
  uint32_t ranks = 0;  // 0 outside such a job, and then `rank` means nothing

  bool operator==(const Process&) const = default;
};

// Written before any of the context's events.
struct Context {
  uint32_t id = 0;
  std::string device_name;
  uint32_t arch = 0;  // 90 for sm_90
  uint32_t sm_count = 0;
  std::vector<uint32_t> probe_cost_ns;  // of one record, by SM; empty if calibration failed
  // In a kernel with a batch_size: of a record that the warp holds, and by SM of one with which it
  // writes the batch.
  uint32_t held_cost_ns = 0;
  std::vector<uint32_t> batch_cost_ns;
  uint32_t quick_cost_ns = 0;      // of one record, in a kernel that has quick probes
  uint32_t new_lanes_cost_ns = 0;  // what that takes more if its lanes are not the last one's

  bool operator==(const Context&) const = default;
};

// Written before the first event of any of its kernels, and not at all if none of them ran.
struct Module {
  SiteTable sites;
  Bytes cubin;  // as it was before rewriting, but without its PTX text

  bool operator==(const Module&) const = default;
};

// May stand before or after the launch's events; it is missing if block 0 was not saved.
struct Launch {
  uint32_t context = 0;
  uint32_t number = 0;  // from 1, over the context's launches that match Selection::kernel
  uint32_t entry_site = 0;
  uint64_t grid_id = 0;  // the driver's; replays of a graph node share one
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};

  bool operator==(const Launch&) const = default;
};

// Something that the collector did not record.
struct Loss {
  enum class Kind : uint32_t {
    kKernelNotTraced = 0,   // subject: a selected kernel's symbol. It may never have been launched
    kModuleNotTraced = 1,   // subject: a description of the image
    kContextNotTraced = 2,  // subject: the device
    kRecordsUnread = 3,     // subject: the device. The last records could not be fetched
    kCountersUnavailable = 4,    // subject: the device
    kSamplesUnavailable = 5,     // subject: the device
    kLaunchesNotMeasured = 6,    // subject: a kernel's symbol
    kLaunchesNotSampled = 7,     // the same
    kExecutedUnavailable = 8,    // subject: the device
    kMetricSkipped = 9,          // subject: a metric that the user named
    kLaunchesNotCounted = 10,    // subject: a kernel whose instructions were not counted
    kPartUnavailable = 11,       // subject: what is missing, such as "unified-memory faults"
    kRecordsDropped = 12,        // subject: their kind in the plural, such as "NVTX ranges"
    kInlinedNotShown = 13,       // subject: a function's symbol, or empty for a whole module
    kLaunchesNotProbed = 14,     // subject: a kernel's symbol
    kProbesUnavailable = 15,     // subject: the device or a module
    kRecordingStopped = 16,      // subject: what stopped it, such as CUPTI or the disk
    kLaunchesNotReplayed = 17,   // subject: a kernel that has only the counters of one pass
    kDeviceLaunchesUnseen = 18,  // subject: a kernel that can launch work which has no record
    kProbesUntried = 19,         // subject: a device of a kind on which probes have never run
    kPhasesNotShown = 20,        // subject: a kernel's symbol, or empty for a whole module
  };
  Kind kind = Kind::kKernelNotTraced;
  std::string subject;
  std::string cause;
  uint64_t count = 1;

  bool operator==(const Loss&) const = default;
};

// A kernel that the program asked the driver to launch, or captured in a graph, whether it was
// selected or not. Written once for each name.
struct KernelSeen {
  std::string symbol;
  bool selected = false;  // by Selection::kernel

  bool operator==(const KernelSeen&) const = default;
};

// From some point on, this function's records may be missing, or may only count its calls. So its
// time counts to its callers, everywhere in the profile.
struct Folded {
  std::string symbol;
  bool is_inlined = false;
};

Bytes encode(const Process& process);
Bytes encode(const Context& context);
Bytes encode(const Module& module);
Bytes encode(const std::vector<Launch>& launches);
Bytes encode(const Loss& loss);
Bytes encode(const KernelSeen& kernel);
Bytes encode(const Folded& function);

// These throw Error for a damaged payload. In a decoded module every index is in range.
Process decode_process(ByteView payload);
Context decode_context(ByteView payload);
Module decode_module(ByteView payload);
std::vector<Launch> decode_launches(ByteView payload);
Loss decode_loss(ByteView payload);
KernelSeen decode_kernel_seen(ByteView payload);
Folded decode_folded(ByteView payload);

}  // namespace warpglass::format
