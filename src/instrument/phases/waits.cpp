#include "instrument/phases/waits.h"

#include <algorithm>
#include <utility>

#include "binary/sass/opcodes.h"

namespace warpglass::instrument::phases {
namespace {

using binary::PipelineStep;
using Step = KernelGraph::Step;

// All are in instructions. libcu++'s loop around an mbarrier backs off by the clock, so it is long.
constexpr size_t kLongestRetry = 128;
constexpr uint32_t kLongestGapInWait = 12;
constexpr uint32_t kLeastBetweenWaitsForLoads = 48;

// What scoreboards may be counting: a byte for each kind of work, with a bit for each scoreboard.
using Counted = uint32_t;
constexpr Counted kLoads = 1;
constexpr Counted kTests = 1U << 8;
constexpr Counted kCopies = 1U << 16;
constexpr Counted kStores = 1U << 24;
constexpr Counted kAllKinds = kLoads | kTests | kCopies | kStores;

constexpr bool has(Counted counted, Counted kind) { return (counted & 0xff * kind) != 0; }

Counted started_by(const Step& step) {
  const auto board = [&](binary::Field which) {
    return 1U << step.bits.get(which) & binary::kAllScoreboards;
  };
  const unsigned for_result = board(binary::field::kWriteScoreboard);
  const unsigned any = for_result | board(binary::field::kReadScoreboard);
  if (step.part == PipelineStep::kTestMbarrier) return kTests * for_result;
  if (step.part == PipelineStep::kEndCopyGroup) return kCopies * any;
  if (step.part == PipelineStep::kEndStoreGroup) return kStores * any;
  const binary::MemorySpace space = binary::facts_of(step.operation->mnemonic()).space;
  const bool is_far =
      space == binary::MemorySpace::kGlobal || space == binary::MemorySpace::kTexture;
  return is_far ? kLoads * for_result : 0;
}

struct Counting {
  Counted before = 0;
  Counted awaited = 0;
};

// For each step.
std::vector<Counting> follow_scoreboards(const KernelGraph& graph) {
  std::vector<Counting> all(graph.steps.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (const uint32_t index : graph.walk.order) {
      const Step& step = graph.steps[index];
      auto drained = static_cast<unsigned>(step.bits.get(binary::field::kWaitMask));
      unsigned counted_down = 0;
      if (step.part == PipelineStep::kAwaitCount) {
        const std::string_view operands = step.operation->operands();
        counted_down = 1U << number_after(operands, "SB").value_or(7) & binary::kAllScoreboards;
        if (number_after(operands, "0x", 16) == 0) drained |= counted_down;
      }
      all[index].awaited = all[index].before & kAllKinds * (drained | counted_down);
      const Counted after = (all[index].before & ~(kAllKinds * drained)) | started_by(step);
      for (const uint32_t next : step.next) {
        changed = changed || (after & ~all[next].before) != 0;
        all[next].before |= after;
      }
    }
  }
  return all;
}

std::optional<PhaseKind> plain_wait(const Step& step, Counted awaited) {
  if (step.part == PipelineStep::kAwaitBarrier) return PhaseKind::kAwaitBarrier;
  if (step.part == PipelineStep::kAwaitCluster) return PhaseKind::kAwaitCluster;
  if (step.part == PipelineStep::kAwaitProducts) return PhaseKind::kAwaitProducts;
  if (step.part == PipelineStep::kAwaitGrid) return PhaseKind::kAwaitGrid;
  if (has(awaited, kCopies)) return PhaseKind::kAwaitCopies;
  if (has(awaited, kStores)) return PhaseKind::kAwaitStores;
  return std::nullopt;
}

class WaitFinder {
 public:
  WaitFinder(const KernelGraph& graph, const std::vector<bool>& barred)
      : graph_(graph), barred_(barred), counting_(follow_scoreboards(graph)) {
    found_.at.assign(graph.steps.size(), kNoIndex);
  }

  Waits find() {
    for (const uint32_t index : graph_.walk.order) {
      const auto kind = plain_wait(graph_.steps[index], counting_[index].awaited);
      if (!kind || !is_free(index)) continue;
      // Groups of warps that take turns each pass one of two barriers that stand side by side.
      if (kind == PhaseKind::kAwaitBarrier && graph_.only_follows(index) &&
          graph_.steps[index].operation->guarded &&
          graph_.steps[index - 1].part == PipelineStep::kAwaitBarrier &&
          found_.at[index - 1] != kNoIndex) {
        found_.at[index] = found_.at[index - 1];
      } else {
        start(*kind, index);
      }
    }
    for (const auto& [head, latches] : graph_.walk.latches) {
      for (const uint32_t latch : latches) add_if_retry(head, latch);
    }
    in_retries_ = found_.at;
    for (const uint32_t index : graph_.walk.order) {
      const std::vector<uint32_t>& next = graph_.steps[index].next;
      if (has(counting_[index].awaited, kTests) || (next.size() == 2 && retry_from(next[1])))
        add_use_of_test(index);
    }
    add_uses_of_loads();
    for (uint32_t& wait : found_.at) wait = root_of(wait);
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_free(uint32_t step) const {
    return found_.at[step] == kNoIndex && !barred_[step];
  }
  [[nodiscard]] bool is_of_mbarrier(uint32_t wait) const {
    return wait != kNoIndex && found_.list[wait].kind == PhaseKind::kAwaitMbarrier;
  }
  [[nodiscard]] uint32_t root_of(uint32_t wait) const {
    while (wait != kNoIndex && merged_into_[wait] != kNoIndex) wait = merged_into_[wait];
    return wait;
  }

  uint32_t start(PhaseKind kind, uint32_t step) {
    found_.list.push_back({kind, step});
    merged_into_.push_back(kNoIndex);
    return found_.at[step] = static_cast<uint32_t>(found_.list.size() - 1);
  }

  // Gives the step to the wait. If it has one already, and both are of mbarriers, they become one.
  void join(uint32_t wait, uint32_t step) {
    if (is_free(step)) found_.at[step] = wait;
    const uint32_t own = root_of(wait);
    const uint32_t other = root_of(found_.at[step]);
    if (other == own || !is_of_mbarrier(own) || !is_of_mbarrier(other)) return;
    const bool is_earlier = found_.list[own].step < found_.list[other].step;
    merged_into_[is_earlier ? other : own] = is_earlier ? own : other;
  }

  uint32_t wait_at(PhaseKind kind, uint32_t step) {
    return is_free(step) ? start(kind, step) : found_.at[step];
  }

  void add_if_retry(uint32_t head, uint32_t latch) {
    const std::set<uint32_t> body = binary::loop_body(graph_.steps, head, {latch});
    const auto is_test = [&](uint32_t step) {
      return graph_.steps[step].part == PipelineStep::kTestMbarrier ||
             graph_.steps[step].watches_memory;
    };
    const auto only_asks = [&](uint32_t index) {
      const Step& step = graph_.steps[index];
      // CCTL follows a load that acquires.
      return is_test(index) || step.operation->mnemonic() == "NANOSLEEP" ||
             step.operation->mnemonic() == "CCTL" ||
             (step.is_brief && step.part == PipelineStep::kNone);
    };
    const auto test = std::ranges::find_if(body, is_test);
    if (body.size() > kLongestRetry || test == body.end() || !std::ranges::all_of(body, only_asks))
      return;
    const PhaseKind kind =
        graph_.steps[*test].watches_memory ? PhaseKind::kAwaitLoads : PhaseKind::kAwaitMbarrier;
    const uint32_t wait = wait_at(kind, *test);
    if (wait == kNoIndex || found_.list[wait].kind != kind) return;
    found_.retries.emplace(latch, head);
    for (const uint32_t step : body) join(wait, step);
    // A probe at the head would write a record for each try.
    for (const uint32_t before : graph_.steps[head].previous) {
      if (graph_.steps[before].is_brief) join(wait, before);
    }
  }

  // The step of a retry's wait to which a few instructions lead from here, and from nowhere else.
  [[nodiscard]] std::optional<uint32_t> retry_from(uint32_t first) const {
    uint32_t step = first;
    while (graph_.steps[first].previous.size() == 1 && step - first < kLongestGapInWait &&
           in_retries_[step] == kNoIndex && graph_.steps[step].is_brief &&
           graph_.only_follows(step + 1)) {
      ++step;
    }
    return is_of_mbarrier(in_retries_[step]) ? std::optional(step) : std::nullopt;
  }

  // The first try is usually in line, and the loop that asks again is elsewhere.
  void add_use_of_test(uint32_t use) {
    uint32_t first = use;
    while (use - first < kLongestGapInWait && graph_.only_follows(first) &&
           graph_.steps[first - 1].is_brief &&
           graph_.steps[first].part != PipelineStep::kTestMbarrier) {
      --first;
    }
    if (graph_.steps[first].part != PipelineStep::kTestMbarrier) first = use;
    const uint32_t wait = wait_at(PhaseKind::kAwaitMbarrier, first);
    if (!is_of_mbarrier(wait)) return;
    for (uint32_t step = first; step <= use; ++step) join(wait, step);
    for (const uint32_t next : graph_.steps[use].next) {
      const std::optional<uint32_t> last = retry_from(next);
      for (uint32_t step = next; last && step <= *last; ++step) join(wait, step);
    }
  }

  // Uses that stand close together are one wait, and the others are thinned out to spare probes.
  void add_uses_of_loads() {
    std::optional<uint32_t> last;
    bool is_straight = false;  // since then
    for (uint32_t step = 0; step < graph_.steps.size(); ++step) {
      is_straight = is_straight && graph_.only_follows(step) && is_free(step) &&
                    !binary::is_product(graph_.steps[step].part);
      if (!has(counting_[step].awaited, kLoads) || !is_free(step) ||
          binary::is_product(graph_.steps[step].part))
        continue;
      if (is_straight && step - *last <= kLongestGapInWait) {
        std::fill(&found_.at[*last], &found_.at[step] + 1, uint32_t{found_.at[*last]});
      } else if (!last || step - *last >= kLeastBetweenWaitsForLoads) {
        start(PhaseKind::kAwaitLoads, step);
      } else {
        continue;
      }
      last = step;
      is_straight = true;
    }
  }

  const KernelGraph& graph_;
  const std::vector<bool>& barred_;
  const std::vector<Counting> counting_;
  Waits found_;
  std::vector<uint32_t> in_retries_;   // found_.at, before the first tries were added
  std::vector<uint32_t> merged_into_;  // by wait
};

}  // namespace

std::vector<unsigned> find_slow_scoreboards(const KernelGraph& graph) {
  std::vector<unsigned> masks;
  for (const auto [before, awaited] : follow_scoreboards(graph))
    masks.push_back((before | before / kTests | before / kCopies | before / kStores) &
                    binary::kAllScoreboards);
  return masks;
}

Waits find_waits(const KernelGraph& graph, const std::vector<bool>& barred) {
  return WaitFinder(graph, barred).find();
}

}  // namespace warpglass::instrument::phases
