#include "instrument/phases/phase_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "binary/sass/opcodes.h"
#include "instrument/phases/iterations.h"
#include "instrument/phases/partition.h"

namespace warpglass::instrument::phases {
namespace {

using binary::PipelineStep;
using Step = KernelGraph::Step;

// With its address, an access takes about this many instructions.
constexpr size_t kStepsOfAccess = 12;
constexpr size_t kStepsOfBulkAccess = 100;

constexpr std::array kNames{"prologue",
                            "loop",
                            "epilogue",
                            "compute",
                            "load",
                            "store",
                            "multiply",
                            "wait for data",
                            "wait for a free buffer",
                            "wait at an mbarrier",
                            "wait at a barrier",
                            "wait for the cluster",
                            "wait for products",
                            "wait for copies",
                            "wait for stores",
                            "wait for loads",
                            "wait for the previous kernel"};

// As in "HGMMA.64x128x16.F32.BF16 R24, gdesc[UR8], R24, gsb0", whose last word closes a group.
void add_async_product(const binary::Operation& operation, Phase& phase) {
  const std::string_view opcode = operation.opcode();
  phase.product_size += uint64_t{number_after(opcode, ".").value_or(0)} *
                        number_after(opcode, "x").value_or(0) *
                        number_after(opcode.substr(opcode.find('x') + 1), "x").value_or(0);
  if (operation.operands().find("gsb") != std::string_view::npos) ++phase.product_groups;
}

class PhasePlanner {
 public:
  PhasePlanner(const KernelGraph& graph, const std::vector<bool>& barred)
      : graph_(graph),
        waits_(find_waits(graph, barred)),
        nest_(graph, waits_),
        names_(graph, nest_) {}

  std::vector<PlannedPhase> plan() {
    for (Partition::Part& part : partition_kernel(graph_, waits_, nest_, names_).parts) {
      PlannedPhase phase{.steps = std::move(part.steps), .entries = std::move(part.entries)};
      for (const uint32_t step : phase.steps) {
        phase.facts.deeds |= deeds_of(graph_.steps[step]);
        if (graph_.steps[step].part == PipelineStep::kAsyncProduct)
          add_async_product(*graph_.steps[step].operation, phase.facts);
      }
      part.wait == kNoIndex ? describe_work(phase) : describe_wait(waits_.list[part.wait], phase);
      add(std::move(phase));
    }
    choose_counting_phases(graph_, waits_, nest_, phases_);
    return std::move(phases_);
  }

 private:
  void describe_work(PlannedPhase& phase) const {
    std::map<uint32_t, size_t> weights;
    size_t work = phase.steps.size();  // arithmetic on floats counts four times
    for (const uint32_t index : phase.steps) {
      const Step& step = graph_.steps[index];
      if (binary::facts_of(step.operation->mnemonic()).is_floating_point) work += 3;
      const bool is_bulk =
          step.part == PipelineStep::kBulkLoad || step.part == PipelineStep::kBulkStore;
      weights[deeds_of(step) & (deed::kLoad | deed::kStore)] +=
          is_bulk ? kStepsOfBulkAccess : kStepsOfAccess;
    }
    uint32_t main_deed = weights[deed::kLoad] >= weights[deed::kStore] ? deed::kLoad : deed::kStore;
    phase.facts.kind = main_deed == deed::kLoad ? PhaseKind::kLoad : PhaseKind::kStore;
    if ((phase.facts.deeds & deed::kMultiply) != 0) {
      main_deed = deed::kMultiply;
      phase.facts.kind = PhaseKind::kMultiply;
    } else if (2 * weights[main_deed] < work) {
      main_deed = 0;
      phase.facts.kind = PhaseKind::kCompute;
    }
    std::ranges::copy_if(phase.steps, std::back_inserter(phase.telling_steps), [&](uint32_t step) {
      return main_deed == 0 || (deeds_of(graph_.steps[step]) & main_deed) != 0;
    });
    phase.named_step = phase.telling_steps[phase.telling_steps.size() / 2];
  }

  void describe_wait(const Waits::Wait& wait, PlannedPhase& phase) const {
    const Step& step = graph_.steps[phase.named_step = wait.step];
    phase.telling_steps = {wait.step};
    Phase& facts = phase.facts;
    facts.kind = wait.kind == PhaseKind::kAwaitMbarrier ? by_sequel(wait.step) : wait.kind;
    if (wait.kind == PhaseKind::kAwaitMbarrier)
      facts.ended_by = facts.kind == PhaseKind::kAwaitData ? deed::kCopy : deed::kArriveAtMbarrier;
    if (wait.kind == PhaseKind::kAwaitBarrier)
      facts.ended_by = facts.deeds & deed::kArriveAtAnyBarrier;
    if (wait.kind == PhaseKind::kAwaitProducts)
      facts.product_groups = number_after(step.operation->operands(), "0x", 16).value_or(0);
  }

  // The code does not say what an mbarrier stands for, but the next thing that the warp starts
  // does.
  [[nodiscard]] PhaseKind by_sequel(uint32_t start) const {
    const uint32_t loop = nest_.innermost[start];
    const uint32_t head = loop == kNoIndex ? kNoIndex : nest_.loops[loop].head;
    std::set<uint32_t> seen{start};
    for (std::deque<uint32_t> queue{start}; !queue.empty(); queue.pop_front()) {
      const Step& step = graph_.steps[queue.front()];
      if (is_product(step.part)) return PhaseKind::kAwaitData;
      if (is_async_load(step.part)) return PhaseKind::kAwaitBuffer;
      for (const uint32_t next : step.next) {
        // An outer loop's next iteration is another tile, which says nothing about this wait.
        const bool stays = nest_.innermost[next] == loop && (next != head || is_innermost(loop));
        if (stays && seen.insert(next).second) queue.push_back(next);
      }
    }
    return PhaseKind::kAwaitMbarrier;
  }

  [[nodiscard]] bool is_innermost(uint32_t loop) const {
    return std::ranges::count(nest_.loops, loop, &LoopNest::Loop::parent) == 0;
  }

  uint32_t group(PhaseKind kind, uint32_t loop, uint32_t parent, uint32_t step) {
    const auto [found, is_new] = groups_.try_emplace({kind, loop}, phases_.size());
    if (!is_new) return found->second;
    std::string name = kNames[static_cast<size_t>(kind)];
    if (kind == PhaseKind::kLoop) name += fmt::format(" {}", ++loops_named_);
    phases_.push_back({std::move(name), {kind}, parent, step});
    return found->second;
  }

  // The group for a step of that loop, or of the kernel, that is in no inner one or heads it.
  uint32_t group_in(uint32_t loop, uint32_t step) {
    uint32_t around = kNoIndex;
    if (loop != kNoIndex) {
      const LoopNest::Loop& own = nest_.loops[loop];
      around = group(PhaseKind::kLoop, loop, group_in(own.parent, own.head), own.latches[0]);
    }
    if (!stages_.contains(loop)) stages_[loop] = nest_.stages_in(loop);
    const std::optional<PhaseKind> stage = stages_[loop][step];
    return stage ? group(*stage, loop, around, step) : around;
  }

  void add(PlannedPhase phase) {
    const uint32_t loop = nest_.innermost[phase.named_step];
    phase.name = kNames[static_cast<size_t>(phase.facts.kind)];
    if (const uint32_t given = names_.at[phase.named_step]; given != 0)
      phase.name = fmt::format("{}: {}", names_.names[given], phase.name);
    phase.parent = group_in(loop, phase.named_step);
    auto& runs = phase.facts.code;
    for (const uint32_t step : phase.steps) {
      const uint32_t offset = step * binary::kInstructionBytes;
      if (runs.empty() || runs.back().second + binary::kInstructionBytes != offset)
        runs.emplace_back(offset, offset);
      runs.back().second = offset;
    }
    for (uint32_t above = phase.parent; above != kNoIndex; above = phases_[above].parent)
      phases_[above].facts.deeds |= phase.facts.deeds;
    phases_.push_back(std::move(phase));
  }

  const KernelGraph& graph_;
  const Waits waits_;
  const LoopNest nest_;
  const RegionNames names_;
  std::vector<PlannedPhase> phases_;
  std::map<std::pair<PhaseKind, uint32_t>, uint32_t> groups_;  // by kind and loop
  std::map<uint32_t, std::vector<std::optional<PhaseKind>>> stages_;
  uint32_t loops_named_ = 0;
};

}  // namespace

std::vector<PlannedPhase> plan_phases(const KernelGraph& graph, const std::vector<bool>& barred) {
  return PhasePlanner(graph, barred).plan();
}

}  // namespace warpglass::instrument::phases
