#pragma once

#include <set>

#include "analysis/python/kernel_classes.h"
#include "analysis/timeline/merged_work.h"
#include "base/flat_map.h"

// What one pass over a Python program's work keeps of it.
namespace warpglass::analysis::python {

struct WorkSum {
  uint64_t launches = 0;  // of kernels, copies and memsets
  uint64_t gpu_ns = 0;
  uint64_t kernel_ns = 0;
  uint64_t backward_ns = 0;

  void add(const WorkSum& more);
};

// All work of one name that has the same origin and ran on one model of GPU.
struct SummedWork : WorkSum {
  timeline::NameId name = 0;
  KernelClass of = KernelClass::kOther;
  uint32_t gpu_id = 0;  // one of those GPUs
  timeline::Instance longest;
};

// The work that has one fault, and what curing it would save.
struct Fault {
  struct AtLine {
    double saved_ns = 0;
    timeline::Instance longest;
  };

  double all_ns = 0;
  double all_saved_ns = 0;
  std::map<timeline::CodeLine, AtLine> lines;

  void add(AtLine& line, double work_ns, double saved_ns, const timeline::Instance& instance);
  void add(const Fault& more);
};

// The parts of their roofs that good kernels reach. See docs/reference/python.md.
constexpr double kProductPart = 0.6;
constexpr double kAttentionPart = 0.3;
constexpr double kMemoryPart = 0.7;

struct WorkSums {
  std::vector<SummedWork> groups;
  // Of attention that is written as products and a softmax, with the time of a fused kernel.
  std::set<timeline::CodeLine> attention_lines;
  double fused_attention_ns = 0;
  // Of elementwise kernels and reductions that follow each other.
  Fault chain_fault;
  uint64_t chains = 0;
  uint64_t chain_links = 0;

  [[nodiscard]] bool is_unfused_attention(const timeline::Timeline& timeline,
                                          const timeline::Origin& origin) const;
  void add(const WorkSums& more, const timeline::Timeline& timeline);

 private:
  // By origin and name, and with one for each model of GPU.
  std::unordered_multimap<uint64_t, size_t> group_indexes_;
};

class WorkFinder {
 public:
  void add_stretch(const timeline::Timeline& timeline);
  WorkSums finish();

 private:
  struct Group : SummedWork {
    bool is_batched_product = false;
    bool is_softmax = false;
    bool fuses = false;
    Fault::AtLine* chain_line = nullptr;
  };
  struct Stream {
    FlatMap<Group*> groups;       // by origin and name
    std::vector<Group*> of_work;  // in the stretch
    std::vector<timeline::CodeLine> since_product;
    bool has_softmax = false;
    std::vector<std::pair<Group*, timeline::Span>> chain;
  };

  Group& group_of(const timeline::Timeline& timeline, const timeline::OwnedTrack& owned,
                  const timeline::Interval& work, Stream& stream);
  void follow_attention(const timeline::Timeline& timeline, const Group& group, Stream& stream);
  void end_chain(const timeline::Timeline& timeline, Stream& stream);

  WorkSums sums_;
  std::deque<Group> groups_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Stream> streams_;  // by file, GPU and id
};

}  // namespace warpglass::analysis::python
