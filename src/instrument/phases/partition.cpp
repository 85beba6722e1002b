#include "instrument/phases/partition.h"

#include <algorithm>
#include <utility>

#include "binary/sass/opcodes.h"

namespace warpglass::instrument::phases {
namespace {

// All are in instructions. Twelve take about as long as a probe.
constexpr size_t kLongestTrifle = 12;
constexpr size_t kLongestTrifleWithLoads = 2;
constexpr uint32_t kLongestGapInProducts = 48;

// Whether each step is a product, or lies between two that are close together.
std::vector<bool> among_products(const KernelGraph& graph) {
  std::vector<bool> among(graph.steps.size());
  std::optional<uint32_t> last;
  for (uint32_t step = 0; step < among.size(); ++step) {
    if (binary::is_wait(graph.steps[step].part)) last.reset();
    if (!is_product(graph.steps[step].part)) continue;
    const uint32_t first = last && step - *last <= kLongestGapInProducts ? *last : step;
    std::fill(among.begin() + first, among.begin() + step + 1, true);
    last = step;
  }
  return among;
}

class Partitioner {
 public:
  Partitioner(const KernelGraph& graph, const Waits& waits, const LoopNest& nest,
              const RegionNames& names)
      : graph_(graph),
        waits_(waits),
        nest_(nest),
        names_(names),
        among_products_(among_products(graph)) {
    cut_.at.assign(graph.steps.size(), kNoIndex);
  }

  Partition cut() {
    for (uint32_t wait = 0; wait < waits_.list.size(); ++wait) cut_.parts.push_back({wait});
    for (const uint32_t step : graph_.walk.order) {
      cut_.at[step] = part_for(step);
      cut_.parts[cut_.at[step]].steps.push_back(step);
    }
    for (uint32_t part = 0; part < cut_.parts.size(); ++part) give_away_if_trifle(part);
    std::erase_if(cut_.parts, [](const Partition::Part& part) { return part.steps.empty(); });
    for (Partition::Part& part : cut_.parts) std::ranges::sort(part.steps);
    std::ranges::sort(cut_.parts, {}, [](const Partition::Part& part) { return part.steps[0]; });
    for (uint32_t index = 0; index < cut_.parts.size(); ++index) {
      for (const uint32_t step : cut_.parts[index].steps) cut_.at[step] = index;
    }
    for (Partition::Part& part : cut_.parts) part.entries = entries_of(part);
    return std::move(cut_);
  }

 private:
  [[nodiscard]] bool are_alike(uint32_t one, uint32_t other) const {
    return nest_.innermost[one] == nest_.innermost[other] && names_.at[one] == names_.at[other];
  }

  // The steps that lead forward to this one have their parts already.
  uint32_t part_for(uint32_t step) {
    if (waits_.at[step] != kNoIndex) return waits_.at[step];
    std::set<uint32_t> from;
    bool is_new = step == 0;
    for (const uint32_t before : graph_.steps[step].previous) {
      if (cut_.at[before] == kNoIndex) continue;
      from.insert(cut_.at[before]);
      is_new = is_new || waits_.at[before] != kNoIndex ||
               among_products_[before] != among_products_[step] || !are_alike(before, step);
    }
    if (!is_new && from.size() == 1) return *from.begin();
    cut_.parts.emplace_back();
    return static_cast<uint32_t>(cut_.parts.size() - 1);
  }

  [[nodiscard]] bool is_entry(uint32_t step) const {
    return step == 0 || std::ranges::any_of(graph_.steps[step].previous, [&](uint32_t before) {
             return cut_.at[before] != cut_.at[step];
           });
  }

  [[nodiscard]] std::vector<uint32_t> entries_of(const Partition::Part& part) const {
    std::vector<uint32_t> entries;
    std::ranges::copy_if(part.steps, std::back_inserter(entries),
                         [&](uint32_t step) { return is_entry(step); });
    return entries;
  }

  // Products take along the code that prepares their operands.
  [[nodiscard]] bool is_trifle(const Partition::Part& part, bool is_before_products) const {
    return part.steps.size() <= (is_before_products ? kLongestGapInProducts : kLongestTrifle) &&
           std::ranges::all_of(part.steps, [&](uint32_t index) {
             const KernelGraph::Step& step = graph_.steps[index];
             const binary::OpcodeFacts& facts = binary::facts_of(step.operation->mnemonic());
             const bool loads_from_near = facts.effect == binary::Effect::kLoad &&
                                          (facts.space == binary::MemorySpace::kShared ||
                                           facts.space == binary::MemorySpace::kLocal);
             return !nest_.closes_other_loop[index] &&
                    (step.is_brief ||
                     (loads_from_near &&
                      (is_before_products || part.steps.size() <= kLongestTrifleWithLoads)));
           });
  }

  // The one step to which all of the part leads, if nothing else leads there from outside its own.
  [[nodiscard]] std::optional<uint32_t> sole_sequel(uint32_t part) const {
    std::set<uint32_t> exits;
    for (const uint32_t step : cut_.parts[part].steps) {
      for (const uint32_t next : graph_.steps[step].next) {
        if (cut_.at[next] != part) exits.insert(next);
      }
    }
    if (exits.size() != 1) return std::nullopt;
    const uint32_t exit = *exits.begin();
    const bool is_alone = std::ranges::all_of(graph_.steps[exit].previous, [&](uint32_t before) {
      return cut_.at[before] == part || waits_.retries.contains({before, exit});
    });
    return is_alone ? std::optional(exit) : std::nullopt;
  }

  // A step of the one part from which threads come to this one.
  [[nodiscard]] std::optional<uint32_t> sole_source(uint32_t part) const {
    std::map<uint32_t, uint32_t> sources;
    for (const uint32_t step : cut_.parts[part].steps) {
      for (const uint32_t before : graph_.steps[step].previous) {
        if (cut_.at[before] != part) sources[cut_.at[before]] = before;
      }
    }
    return sources.size() == 1 ? std::optional(sources.begin()->second) : std::nullopt;
  }

  void give_away_if_trifle(uint32_t index) {
    Partition::Part& part = cut_.parts[index];
    if (part.wait != kNoIndex) return;
    const auto can_take = [&](std::optional<uint32_t> step, bool is_sequel) {
      return step && are_alike(*step, part.steps[0]) &&
             is_trifle(part, is_sequel && among_products_[*step] && waits_.at[*step] == kNoIndex);
    };
    std::optional<uint32_t> taker = sole_sequel(index);
    if (!can_take(taker, true)) {
      taker = sole_source(index);
      if (!can_take(taker, false) || leads_back_to(index, cut_.at[*taker])) return;
    }
    const uint32_t other = cut_.at[*taker];
    for (const uint32_t step : std::exchange(part.steps, {})) {
      cut_.at[step] = other;
      cut_.parts[other].steps.push_back(step);
    }
  }

  // Then it is all that would tell one iteration's wait from the next one's.
  [[nodiscard]] bool leads_back_to(uint32_t part, uint32_t source) const {
    return cut_.parts[source].wait != kNoIndex &&
           std::ranges::any_of(cut_.parts[part].steps, [&](uint32_t step) {
             return std::ranges::any_of(graph_.steps[step].next,
                                        [&](uint32_t next) { return cut_.at[next] == source; });
           });
  }

  const KernelGraph& graph_;
  const Waits& waits_;
  const LoopNest& nest_;
  const RegionNames& names_;
  const std::vector<bool> among_products_;
  Partition cut_;
};

}  // namespace

Partition partition_kernel(const KernelGraph& graph, const Waits& waits, const LoopNest& nest,
                           const RegionNames& names) {
  return Partitioner(graph, waits, nest, names).cut();
}

}  // namespace warpglass::instrument::phases
