#pragma once

#include "analysis/timeline/merged_work.h"

// Where did the time go: by kernel, copy, call, range, graph and process?
namespace warpglass::analysis::timeline {

struct Times {
  uint64_t count = 0;
  uint64_t total_ns = 0;
  uint64_t min_ns = 0;
  uint64_t max_ns = 0;

  void add(uint64_t ns) {
    min_ns = count++ == 0 ? ns : std::min(min_ns, ns);
    max_ns = std::max(max_ns, ns);
    total_ns += ns;
  }
  void add(const Times& more) {
    if (more.count == 0) return;
    min_ns = count == 0 ? more.min_ns : std::min(min_ns, more.min_ns);
    max_ns = std::max(max_ns, more.max_ns);
    total_ns += more.total_ns;
    count += more.count;
  }
  [[nodiscard]] uint64_t mean_ns() const { return count == 0 ? 0 : (total_ns + count / 2) / count; }
};

// 0 if there are none.
double median_of(std::vector<double> values);

// A rank is the processes that have its number. Outside a job, each process counts as a rank.
struct RankTimes {
  const Process* process = nullptr;  // the first of them that ran a kernel
  Times times;
};

struct KernelTotal {
  NameId name = 0;
  Times times;
  std::vector<RankTimes> ranks;  // those that ran it
  Times over_ranks;              // of their totals
  const Process* slowest = nullptr;
};

// Of the intervals of one kind and name that also have one `variant`: the memories of a copy, the
// domain of a range, the library of a call, or the cause of a migration.
struct NamedTotal {
  Kind kind = Kind::kOther;
  NameId name = 0;
  NameId variant = 0;
  Times times;
  uint64_t bytes = 0;
  uint64_t faults = 0;
  uint64_t failures = 0;
  Load load;

  void add(const NamedTotal& more);
};

struct NodeTotal {
  uint64_t node = 0;
  Kind kind = Kind::kKernel;
  NameId name = 0;
  Times times;
  bool is_whole_graph = false;
};

struct GraphTotal {
  const Process* process = nullptr;
  uint32_t graph = 0;
  uint64_t launches = 0;
  uint64_t gpu_ns = 0;
  std::vector<NodeTotal> nodes;  // none if it was timed as a whole
};

struct ProcessTotal {
  const Process* process = nullptr;
  Times kernels;
  uint64_t copy_ns = 0;  // with memsets
  uint64_t calls = 0;
  uint64_t peak_device_bytes = 0;
  std::map<NameId, Times> by_kernel;
};

// Lists are by time, the most first, but for the processes, which are in the timeline's order.
struct Totals {
  Times all_kernels;
  size_t kernel_names = 0;  // of all kernels, where `kernels` lists only those that --kernel chose
  size_t ranks = 0;         // that ran a kernel
  std::vector<KernelTotal> kernels;
  std::vector<NamedTotal> copies;  // with memsets
  std::vector<NamedTotal> calls;
  std::vector<NamedTotal> library_calls;  // by their GPU time
  std::vector<NamedTotal> ranges;         // with marks
  std::vector<NamedTotal> paging;
  std::vector<NamedTotal> overheads;
  std::vector<GraphTotal> graphs;
  std::vector<ProcessTotal> processes;
};

// The same of some processes, in no order.
struct TotalSums {
  enum List : uint8_t {
    kCopies,
    kCalls,
    kLibraryCalls,
    kRanges,
    kMarks,
    kPaging,
    kOverheads,
    kLists
  };

  std::array<std::unordered_map<uint64_t, NamedTotal>, kLists> named;  // by name and variant
  std::vector<GraphTotal> graphs;
  std::vector<ProcessTotal> processes;

  NamedTotal& of(List list, Kind kind, NameId name, NameId variant);
  void add(TotalSums&& more);
};

Totals totals_of(const TotalSums& sums, const Timeline& timeline);

class TotalsFinder {
 public:
  void add_stretch(const Timeline& timeline);
  TotalSums finish();

 private:
  void add(const Timeline& timeline, const Track& track, ProcessTotal& process);

  TotalSums sums_;
  // By process, graph, node and name.
  std::map<std::tuple<size_t, uint32_t, uint64_t, NameId>, NodeTotal> nodes_;
};

}  // namespace warpglass::analysis::timeline
