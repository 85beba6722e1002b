#include "instrument/phases/kernel_graph.h"

#include <charconv>

#include "base/phase.h"
#include "binary/flow/polling.h"
#include "binary/sass/opcodes.h"

namespace warpglass::instrument::phases {
namespace {

using binary::kInstructionBytes;
using binary::PipelineStep;

bool is_brief(const binary::Operation& operation, PipelineStep part) {
  if (part != PipelineStep::kNone) {
    return part >= PipelineStep::kEndCopyGroup && part <= PipelineStep::kTestMbarrier;
  }
  const binary::OpcodeFacts& facts = binary::facts_of(operation.mnemonic());
  return facts.space == binary::MemorySpace::kNone && facts.effect != binary::Effect::kFence &&
         operation.mnemonic() != "NANOSLEEP" && operation.mnemonic() != "USETMAXREG" &&
         operation.transfer != binary::Transfer::kCall;
}

uint32_t barriers_of(const KernelGraph::Step& step) {
  const std::string_view operands = step.operation->operands();
  const auto number = operands.starts_with("0x") ? number_after(operands, "0x", 16) : std::nullopt;
  return number ? 1U << *number % 16 : deed::kArriveAtAnyBarrier;
}

}  // namespace

uint32_t deeds_of(const KernelGraph::Step& step) {
  if (is_product(step.part)) return deed::kMultiply;
  if (is_async_load(step.part)) return deed::kCopy | deed::kLoad;
  if (step.part == PipelineStep::kBulkStore) return deed::kStore;
  if (step.part == PipelineStep::kArriveAtMbarrier) return deed::kArriveAtMbarrier;
  if (step.part == PipelineStep::kArriveAtBarrier || step.part == PipelineStep::kAwaitBarrier)
    return barriers_of(step);
  if (step.operation->opcode().starts_with("MUFU.EX2")) return deed::kExponentiate;
  const binary::OpcodeFacts& facts = binary::facts_of(step.operation->mnemonic());
  if (facts.space != binary::MemorySpace::kGlobal) return 0;
  return facts.effect == binary::Effect::kLoad ? deed::kLoad : deed::kStore;
}

KernelGraph::KernelGraph(uint32_t sm, const binary::CodeSection& kernel,
                         const binary::SectionFlow& flow) {
  std::set<uint32_t> real_calls;
  for (const Site& site : kernel.sites) {
    if (is_call(site.kind)) real_calls.insert(site.offset);
  }
  for (const binary::Operation& operation : flow.operations) {
    const auto index = static_cast<uint32_t>(steps.size());
    const PipelineStep part = pipeline_step(operation);
    Step& step = steps.emplace_back(Step{&operation, kernel.instructions[index], part,
                                         is_brief(operation, part),
                                         binary::watches_memory(sm, kernel, index)});
    // The compiler also uses a call that never returns as a branch.
    const bool is_real_call = real_calls.contains(index * kInstructionBytes);
    const bool leaves = operation.transfer == binary::Transfer::kCall && !is_real_call &&
                        !operation.guarded && step.bits.get(binary::field::kSecondGuard) == 7;
    if (operation.falls_through && !leaves && index + 1 < flow.operations.size())
      step.next.push_back(index + 1);
    for (const uint32_t target : operation.targets) {
      if (!is_real_call) step.next.push_back(target / kInstructionBytes);
    }
    // A trap can have no probe, and needs none.
    std::erase_if(step.next, [&](uint32_t next) {
      return flow.operations[next].mnemonic() == "BPT" && !flow.operations[next].guarded;
    });
  }
  walk = binary::walk_graph(steps);
  for (const uint32_t index : walk.order) {
    for (const uint32_t next : steps[index].next) steps[next].previous.push_back(index);
  }
}

bool KernelGraph::only_follows(uint32_t step) const {
  return step < steps.size() && steps[step].previous == std::vector{step - 1} &&
         steps[step - 1].next.size() == 1;
}

std::optional<uint32_t> number_after(std::string_view text, std::string_view mark, int base) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  uint32_t number = 0;
  const auto result = std::from_chars(text.begin() + at + mark.size(), text.end(), number, base);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace warpglass::instrument::phases
