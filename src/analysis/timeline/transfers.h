#pragma once

#include "analysis/timeline/totals.h"

// What did it cost to move data between the host and the GPUs?
namespace warpglass::analysis::timeline {

// Of copies of 64 KiB and more. Pinning does little for smaller ones.
struct Transfers {
  Times pageable;
  uint64_t pageable_bytes = 0;
  uint64_t pageable_between_kernels_ns = 0;  // after a process's first kernel, before its last
  uint64_t pinned_bytes = 0;
  uint64_t pinned_ns = 0;
  Instance longest;  // pageable one

  void add(const Transfers& more);
};

// Of managed memory, without the migrations that the program asked for.
struct Paging {
  uint64_t gpu_faults = 0;
  uint64_t cpu_faults = 0;
  uint64_t to_device_bytes = 0;
  uint64_t to_host_bytes = 0;
  uint64_t serving_ns = 0;  // in which a fault or a migration was under way, summed over processes
  std::map<NameId, uint64_t> by_kernel;  // the time in which the GPUs' faults were served
  Instance longest;

  void add(const Paging& more);
  // The one that ran during most of those faults, and for how long; 0 if there is none.
  [[nodiscard]] std::pair<NameId, uint64_t> worst_kernel() const;
};

class TransferFinder {
 public:
  void add_stretch(const Timeline& timeline);

  Transfers transfers;
  Paging paging;

 private:
  struct OfProcess {
    Span kernels{UINT64_MAX, 0};
    uint64_t after_kernels_ns = 0;  // of pageable copies; it counts if more kernels come
    Coverage serving;
    std::map<uint32_t, uint64_t> faults_end_ns;  // by GPU
  };

  void add_copies(const Timeline& timeline, const Process& process, OfProcess& state);
  void add_paging(const Timeline& timeline, const Process& process, OfProcess& state);

  std::map<const Process*, OfProcess> processes_;
};

}  // namespace warpglass::analysis::timeline
