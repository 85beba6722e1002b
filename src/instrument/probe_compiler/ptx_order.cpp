#include <algorithm>

#include "base/error.h"
#include "instrument/probe_compiler/ptx.h"

namespace warpglass::instrument {
namespace {

constexpr size_t kMostPtxBlocks = 256;

size_t steps_between(const std::vector<PtxBlock>& blocks, size_t from, size_t to) {
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<size_t, size_t>> queue{{from, 0}};
  for (size_t i = 0; i < queue.size(); ++i) {
    const auto [block, steps] = queue[i];
    if (block == to) return steps;
    if (block == PtxBlock::kEnd || seen[block]) continue;
    seen[block] = true;
    queue.emplace_back(blocks[block].taken, steps + 1);
    queue.emplace_back(blocks[block].next, steps + 1);
  }
  return SIZE_MAX;
}

// What is visited last comes first in the reversed order, so a loop's exit follows its body.
// NOLINTNEXTLINE(misc-no-recursion): kMostPtxBlocks bounds it
void list_after_successors(const std::vector<PtxBlock>& blocks, size_t block,
                           std::vector<bool>& seen, std::vector<size_t>& order) {
  if (block == PtxBlock::kEnd || seen[block]) return;
  seen[block] = true;
  size_t far = blocks[block].taken;
  size_t near = blocks[block].next;
  if (steps_between(blocks, far, block) < steps_between(blocks, near, block)) std::swap(far, near);
  list_after_successors(blocks, far, seen, order);
  list_after_successors(blocks, near, seen, order);
  order.push_back(block);
}

}  // namespace

std::vector<PtxBlock> in_flow_order(std::vector<PtxBlock> blocks) {
  if (blocks.size() > kMostPtxBlocks) fail("it has more than {} branches", kMostPtxBlocks);
  std::vector<bool> seen(blocks.size());
  std::vector<size_t> order;
  list_after_successors(blocks, 0, seen, order);
  std::ranges::reverse(order);
  std::vector<size_t> place(blocks.size());
  for (size_t i = 0; i < order.size(); ++i) place[order[i]] = i;
  std::vector<PtxBlock> ordered;
  for (const size_t index : order) {
    PtxBlock& block = ordered.emplace_back(std::move(blocks[index]));
    if (block.taken != PtxBlock::kEnd) block.taken = place[block.taken];
    if (block.next != PtxBlock::kEnd) block.next = place[block.next];
  }
  return ordered;
}

}  // namespace warpglass::instrument
