#pragma once

#include "analysis/timeline/totals.h"

// For which rank do the others wait in a collective? Where none can leave before all have come, the
// last to come has the shortest call. That needs no common clock.
namespace warpglass::analysis::timeline {

// The calls of one function by one group. One of NCCL's takes as long as its kernel.
struct Collective {
  static constexpr size_t kMostCompared = 256;

  NameId library = 0;
  uint32_t members = 0;  // 0 if the recording does not say
  uint32_t recorded_members = 0;
  uint64_t calls = 0;  // of all of them
  bool has_uneven_calls = false;
  uint64_t total_ns = 0;
  uint64_t bytes = 0;
  // These leave out the first of several calls, in which the ranks' start-ups differ.
  Times member_totals;
  const Process* quickest = nullptr;  // the member with the least total
  // The members' times in some calls: those whose numbers have the least hashes. With uneven calls,
  // it is empty.
  std::map<uint64_t, Times> compared;

  void add(const Collective& more);
};

struct Collectives {
  using Key = std::pair<NameId, NameId>;  // the function and the group

  std::map<Key, Collective> all;

  void add(const Collectives& more);
};

struct Waits {
  uint64_t typical_ns = 0;          // the median call of the average member
  uint64_t typical_waiting_ns = 0;  // the median of its wait for the last
  uint64_t exchange_ns = 0;         // of all calls and members, from the coming of the last
  const Process* awaited = nullptr;
  double awaited_share = 0;  // of all waiting
};

// Empty if the function lets members leave early, or some member or call is not recorded.
std::optional<Waits> waits_in(const Collective& collective, std::string_view function,
                              bool has_all_ranks);

class CollectiveFinder {
 public:
  void add_stretch(const Timeline& timeline);
  [[nodiscard]] Collectives finish() const;

 private:
  void add(const Process& process, uint32_t gpu, const Interval& call, const Detail& detail,
           uint64_t ns);
  void add_kernels(const Timeline& timeline, const Process& process,
                   const std::vector<OwnedTrack>& ranges);

  // A member is a process, or for NCCL one of its GPUs.
  std::map<std::tuple<uint32_t, uint32_t, Collectives::Key>, Collective> by_member_;
};

}  // namespace warpglass::analysis::timeline
