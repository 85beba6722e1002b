#include "instrument/experiments/in_flight.h"

#include <unordered_set>

namespace warpglass::instrument::limiter {
namespace {

namespace field = binary::field;
using binary::RegisterSet;

unsigned scoreboard_mask(const Node& node, binary::Field which) {
  return 1U << node.bits.get(which) & binary::kAllScoreboards;
}

unsigned scoreboards_set_by(const Node& node) {
  return scoreboard_mask(node, field::kWriteScoreboard) |
         scoreboard_mask(node, field::kReadScoreboard);
}

// DEPBAR waits until a scoreboard's count is low enough, so all that counts must stay.
unsigned counted_scoreboards(const KernelCode& code) {
  unsigned mask = 0;
  for (const Node& node : code) {
    if (node.operation.mnemonic() != "DEPBAR") continue;
    const size_t at = node.operation.sass.find("SB");
    if (at != std::string::npos) mask |= 1U << (node.operation.sass[at + 2] - '0') % 8;
  }
  return mask;
}

// The registers that an instruction holds while it is in flight.
struct BusyRegisters {
  RegisterSet unreadable;
  RegisterSet unwritable;
  unsigned ends_at;  // a wait for one of these scoreboards
};

// If a busy register is touched before its instruction is known to have ended, then something
// on the way there covers it.
void mark_cover(const KernelCode& code, const Selection& kept, uint32_t origin,
                const BusyRegisters& busy, Selection& covering) {
  if (busy.unwritable.empty()) return;
  std::vector<uint32_t> waiting = code[origin].next;
  std::unordered_set<uint32_t> seen;
  std::vector<uint32_t> candidates;
  bool is_touched = false;
  while (!waiting.empty()) {
    const uint32_t index = waiting.back();
    waiting.pop_back();
    const Node& node = code[index];
    if (!seen.insert(index).second) continue;
    if ((node.bits.get(field::kWaitMask) & busy.ends_at) != 0) continue;
    if (kept[index] && (node.operation.reads.meets(busy.unreadable) ||
                        node.operation.writes.meets(busy.unwritable))) {
      is_touched = true;
      continue;
    }
    if (!kept[index] && scoreboards_set_by(node) != 0) candidates.push_back(index);
    waiting.insert(waiting.end(), node.next.begin(), node.next.end());
  }
  if (!is_touched) return;
  for (const uint32_t index : candidates) covering[index] = true;
}

}  // namespace

Selection covering_instructions(const KernelCode& code, const Selection& kept) {
  Selection covering(code.size());
  const unsigned counted = counted_scoreboards(code);
  for (uint32_t i = 0; i < code.size(); ++i) {
    const Node& node = code[i];
    if (!kept[i] && (scoreboards_set_by(node) & counted) != 0) covering[i] = true;
    const bool is_late = may_finish_late(node.operation) || scoreboards_set_by(node) != 0;
    if (!kept[i] || !node.reachable || !is_late) continue;
    const RegisterSet& results = node.operation.writes;
    mark_cover(code, kept, i, {results, results, scoreboard_mask(node, field::kWriteScoreboard)},
               covering);
    // Predicates and uniform registers are read as the instruction issues.
    const RegisterSet operands = node.operation.reads & binary::kGeneralRegisters;
    mark_cover(code, kept, i, {{}, operands, scoreboards_set_by(node)}, covering);
  }
  return covering;
}

}  // namespace warpglass::instrument::limiter
