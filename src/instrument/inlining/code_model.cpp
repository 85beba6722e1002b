#include "instrument/inlining/code_model.h"

#include <algorithm>

#include "binary/flow/loops.h"
#include "binary/sass/instruction_kind.h"
#include "binary/sass/opcodes.h"

namespace warpglass::instrument {
namespace {

using binary::InstructionKind;
using binary::kInstructionBytes;
using Blocks = std::vector<CodeModel::Block>;

constexpr double kTripsOfALoop = 8;
constexpr double kMostRuns = 4096;
constexpr double kRunsOfRarePath = 1.0 / 32;
constexpr float kCyclesOfCall = 400;

float cycles_of(binary::Instruction instruction, const binary::Operation& operation) {
  const auto issue = static_cast<float>(1 + instruction.get(binary::field::kStall));
  const binary::OpcodeFacts& facts = binary::facts_of(operation.mnemonic());
  const InstructionKind kind = kind_of(instruction);
  if (kind == InstructionKind::kGlobal && !operation.writes.empty()) return issue + 100;
  if (kind == InstructionKind::kBarrier || facts.rule == binary::OperandRule::kWarpgroup) {
    return issue + 50;
  }
  const bool waits =
      kind == InstructionKind::kBranch || facts.completion == binary::Completion::kScoreboard;
  return issue + (waits ? 10.0F : 0.0F);
}

void count_loops(Blocks& blocks) {
  for (const auto& [head, latches] : binary::walk_graph(blocks).latches) {
    for (const uint32_t block : binary::loop_body(blocks, head, latches)) {
      blocks[block].runs = std::min(blocks[block].runs * kTripsOfALoop, kMostRuns);
    }
  }
}

Blocks blocks_of(const binary::SectionFlow& flow, const FrameTree& tree) {
  const uint32_t first = flow.block_at(tree.begin);
  Blocks blocks(flow.block_at(tree.end - kInstructionBytes) + 1 - first);
  const auto step_at = [&](uint32_t offset) {
    return (std::clamp(offset, tree.begin, tree.end) - tree.begin) / kInstructionBytes;
  };
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    const binary::BasicBlock& block = flow.blocks[first + index];
    blocks[index].begin = step_at(block.begin);
    blocks[index].end = step_at(block.end);
    blocks[index].runs = block.reachable ? 1 : 0;
    for (const uint32_t next : block.successors) {
      if (!block.reachable || next - first >= blocks.size()) continue;
      blocks[index].next.push_back(next - first);
      blocks[next - first].previous.push_back(index);
    }
  }
  return blocks;
}

void limit_depths(CodeModel& model, const binary::SectionFlow& flow, const FrameTree& tree) {
  std::map<uint32_t, uint32_t> partings;  // BSSY, by the offset that follows its BSYNC
  for (uint32_t step = 0; step < model.steps.size(); ++step) {
    const uint32_t at = tree.begin + step * kInstructionBytes;
    const binary::Operation& operation = flow.at(at);
    const std::string_view name = operation.mnemonic();
    FrameId& deepest = model.steps[step].deepest;
    const bool may_part =
        operation.transfer == binary::Transfer::kIndirectBranch ||
        (operation.transfer == binary::Transfer::kBranch && operation.falls_through);
    if (may_part || name == "CALL" || name == "BAR") deepest = tree.innermost[step];
    if (const size_t target = operation.sass.rfind("0x");
        name == "BSSY" && target != std::string::npos) {
      partings[static_cast<uint32_t>(strtoul(&operation.sass[target], nullptr, 16))] = step;
    }
    const auto parting = partings.find(at + kInstructionBytes);
    if (name != "BSYNC" || parting == partings.end()) continue;
    // Lanes wait here for all the paths since then.
    for (uint32_t since = parting->second; since < step; ++since) {
      const FrameId other = model.steps[since].deepest;
      if (other == kAnyFrame) continue;
      deepest = deepest == kAnyFrame ? other : tree.common_ancestor(deepest, other);
    }
  }
}

void add_calls(CodeModel& model, const Patcher& patcher, const binary::CodeSection& section,
               const FrameTree& tree, bool calls_tell_frame) {
  const binary::SectionFlow& flow = patcher.flow().at(section.index);
  for (const Site& site : section.sites) {
    if (site.function != tree.function || !is_call(site.kind)) continue;
    CodeModel::Step& step = model.steps[(site.offset - tree.begin) / kInstructionBytes];
    const bool is_guarded =
        flow.at(site.offset).reads.meets(binary::kPredicates) || flow.at(site.offset).guarded;
    if (!is_guarded && calls_tell_frame) step.probing = CodeModel::Probing::kCall;
    CodeModel::Block& block = model.blocks[flow.block_at(site.offset) - flow.block_at(tree.begin)];
    if (site.callee == kNoFunction ||
        !binary::is_seldom_called(patcher.map().functions[site.callee])) {
      step.cycles += kCyclesOfCall;
      model.calls += block.runs;
    } else if (!is_guarded) {
      block.runs *= kRunsOfRarePath;
    }
  }
}

}  // namespace

CodeModel model_code(const Patcher& patcher, const binary::CodeSection& section,
                     const FrameTree& tree, const ProbeNeeds& needs, bool calls_tell_frame) {
  const binary::SectionFlow& flow = patcher.flow().at(section.index);
  CodeModel model{.blocks = blocks_of(flow, tree)};
  count_loops(model.blocks);
  for (uint32_t at = tree.begin; at < tree.end; at += kInstructionBytes) {
    const bool is_barred = patcher.hazard_at(section.index, at, needs).has_value();
    model.steps.push_back({cycles_of(section.at(at), flow.at(at)),
                           is_barred ? CodeModel::Probing::kBarred : CodeModel::Probing::kOpen});
  }
  limit_depths(model, flow, tree);
  add_calls(model, patcher, section, tree, calls_tell_frame);
  return model;
}

}  // namespace warpglass::instrument
