#include "instrument/patching/pending_work.h"

#include <algorithm>
#include <utility>
#include "binary/sass/scheduler.h"

namespace warpglass::instrument {
namespace {

using binary::Instruction;
using binary::kInstructionBytes;
using binary::RegisterSet;
using binary::Transfer;
namespace field = binary::field;

void start(PendingWork& work, Instruction instruction, const binary::Operation& operation) {
  const auto guard = [&](binary::Field which, const RegisterSet& registers) {
    const uint64_t board = instruction.get(which);
    if (board >= work.guarded.size()) return;
    work.busy |= 1U << board;
    work.guarded[board] |= operation.understood ? registers : RegisterSet::all();
  };
  // Predicates are read as the instruction is issued.
  const RegisterSet read_late = operation.reads - binary::kPredicates;
  const bool tells_of_reads = instruction.get(field::kReadScoreboard) != binary::kNoScoreboard;
  guard(field::kReadScoreboard, read_late);
  guard(field::kWriteScoreboard, tells_of_reads ? operation.writes : operation.writes | read_late);
}

void step(PendingWork& work, const std::vector<Instruction>& code, const binary::SectionFlow& flow,
          const FunctionEdges& edges, uint32_t index) {
  const uint64_t awaited = code[index].get(field::kWaitMask);
  work.busy &= ~awaited;
  for (size_t board = 0; board < work.guarded.size(); ++board) {
    if ((awaited >> board & 1) != 0) work.guarded[board] = {};
  }
  // A scoreboard takes two cycles to become visible.
  if (index > 0 && code[index - 1].get(field::kStall) < 2) {
    start(work, code[index - 1], flow.operations[index - 1]);
  }
  start(work, code[index], flow.operations[index]);
  if (flow.operations[index].transfer == Transfer::kCall &&
      !edges.calls_of_settled.contains(index * kInstructionBytes)) {
    work = PendingWork::unknown();
  }
}

std::vector<PendingWork> at_block_starts(const std::vector<Instruction>& code,
                                         const binary::SectionFlow& flow,
                                         const FunctionEdges& edges) {
  std::vector<PendingWork> starts(flow.blocks.size());
  const auto may_be_entered = [&](uint32_t offset) {
    starts[flow.block_at(offset)] = PendingWork::unknown();
  };
  std::ranges::for_each(edges.starts, may_be_entered);
  for (const binary::Operation& operation : flow.operations) {
    if (operation.transfer == Transfer::kCall)
      std::ranges::for_each(operation.targets, may_be_entered);
    if (!operation.understood && operation.transfer != Transfer::kNone) {
      std::ranges::fill(starts, PendingWork::unknown());
    }
  }
  for (const binary::BasicBlock& block : flow.blocks) {
    if (block.begin > 0 && block.predecessors.empty()) may_be_entered(block.begin);
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t index = 0; index < starts.size(); ++index) {
      const binary::BasicBlock& block = flow.blocks[index];
      PendingWork work = starts[index];
      for (uint32_t at = block.begin; at < block.end; at += kInstructionBytes) {
        step(work, code, flow, edges, at / kInstructionBytes);
      }
      for (const uint32_t next : block.successors) {
        changed = (starts[next].add(work) && next <= index) || changed;
      }
    }
  }
  return starts;
}

}  // namespace

unsigned PendingWork::guarding(const RegisterSet& registers) const {
  unsigned mask = 0;
  for (size_t board = 0; board < guarded.size(); ++board) {
    if (guarded[board].meets(registers)) mask |= 1U << board;
  }
  return mask;
}

bool PendingWork::add(const PendingWork& other) {
  const PendingWork before = *this;
  busy |= other.busy;
  for (size_t board = 0; board < guarded.size(); ++board) guarded[board] |= other.guarded[board];
  return busy != before.busy || guarded != before.guarded;
}

PendingWork PendingWork::unknown() {
  PendingWork work{binary::kAllScoreboards};
  work.guarded.fill(RegisterSet::all());
  return work;
}

void settle_edges(std::vector<Instruction>& code, const binary::SectionFlow& flow,
                  const FunctionEdges& edges, unsigned scoreboards) {
  const auto await_all = [&](uint32_t offset) {
    Instruction& each = code[offset / kInstructionBytes];
    each.set(field::kWaitMask, each.get(field::kWaitMask) | scoreboards);
  };
  for (size_t index = 0; index < flow.blocks.size(); ++index) {
    const binary::BasicBlock& block = flow.blocks[index];
    const uint32_t before = block.begin - kInstructionBytes;
    const bool only_follows_call =
        index > 0 && block.predecessors.size() == 1 && block.predecessors[0] == index - 1 &&
        flow.at(before).transfer == Transfer::kCall && !edges.calls_of_settled.contains(before);
    if (only_follows_call || (edges.starts.contains(block.begin) && block.predecessors.empty()))
      await_all(block.begin);

    const uint32_t last = block.end - kInstructionBytes;
    if (flow.at(last).transfer != Transfer::kReturn) continue;
    await_all(last);
    // A scoreboard takes two cycles to become visible.
    if (last > 0 && code[last / kInstructionBytes - 1].get(field::kStall) == 1)
      binary::set_stall(code[last / kInstructionBytes - 1], 2);
  }
}

std::map<uint32_t, PendingWork> pending_work(const std::vector<Instruction>& code,
                                             const binary::SectionFlow& flow,
                                             const FunctionEdges& edges,
                                             const std::set<uint32_t>& offsets) {
  std::vector<PendingWork> starts = at_block_starts(code, flow, edges);
  std::map<uint32_t, PendingWork> found;
  for (size_t index = 0; index < starts.size(); ++index) {
    const binary::BasicBlock& block = flow.blocks[index];
    for (uint32_t at = block.begin; at < block.end; at += kInstructionBytes) {
      if (offsets.contains(at)) found[at] = starts[index];
      step(starts[index], code, flow, edges, at / kInstructionBytes);
    }
  }
  return found;
}

}  // namespace warpglass::instrument
