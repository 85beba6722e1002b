#include "instrument/patching/in_flight.h"

#include <algorithm>
#include <utility>

#include "binary/sass/opcodes.h"
#include "instrument/patching/scoreboards.h"

namespace warpglass::instrument {
namespace {

using binary::Completion;
using binary::Instruction;
using binary::kInstructionBytes;
using binary::Operation;
using binary::RegisterSet;
using binary::SectionFlow;
namespace field = binary::field;

constexpr RegisterSet kThreadRegisters = binary::kGeneralRegisters | binary::kPredicates;
// What a predicate or a uniform register takes, and so the most that a caller leaves under way.
constexpr unsigned kPredicateCycles = 15;

bool has_board(Instruction instruction, binary::Field which) {
  return instruction.get(which) != binary::kNoScoreboard;
}

unsigned fixed_cycles(const Operation& operation) {
  const unsigned cycles = binary::facts_of(operation.mnemonic()).cycles;
  const bool is_slower = !(operation.writes - binary::kGeneralRegisters).empty() ||
                         operation.opcode().starts_with("IMAD.WIDE") || !operation.understood;
  return is_slower ? std::max(cycles, kPredicateCycles) : cycles;
}

// Units that are shared on some GPUs: doubles, halves, tensor cores, and a few of their own.
std::string_view unit_of(const Operation& operation) {
  const std::string_view name = operation.mnemonic();
  if (name.ends_with("MMA")) return "MMA";
  return name[0] == 'D' || name[0] == 'H' ? name.substr(0, 1) : name;
}

}  // namespace

std::vector<uint8_t> cycles_in_flight(const std::vector<Instruction>& code,
                                      const SectionFlow& flow) {
  std::vector<uint8_t> latencies;
  latencies.reserve(code.size());
  for (const Operation& operation : flow.operations) latencies.push_back(fixed_cycles(operation));
  std::vector<uint8_t> before(code.size());
  for (const binary::BasicBlock& block : flow.blocks) {
    const bool follows_call =
        block.begin > 0 &&
        flow.at(block.begin - kInstructionBytes).transfer == binary::Transfer::kCall;
    if (block.predecessors.empty() || follows_call) {
      before[block.begin / kInstructionBytes] = kPredicateCycles;
    }
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const binary::BasicBlock& block : flow.blocks) {
      uint8_t left = before[block.begin / kInstructionBytes];
      for (uint32_t i = block.begin / kInstructionBytes; i < block.end / kInstructionBytes; ++i) {
        before[i] = left;
        left = std::max(left, latencies[i]);
        left -= std::min<uint8_t>(left, code[i].get(field::kStall));
      }
      for (const uint32_t next : block.successors) {
        uint8_t& known = before[flow.blocks[next].begin / kInstructionBytes];
        changed = changed || left > known;
        known = std::max(known, left);
      }
    }
  }
  return before;
}

RegisterSet unwatched_registers(const SectionFlow& flow) {
  RegisterSet registers;
  for (const Operation& operation : flow.operations) {
    // It is not known how many registers follow those that it names.
    const bool names_registers = operation.reads.meets(binary::kGeneralRegisters) ||
                                 operation.sass.find(" R[") != std::string::npos;
    if (!operation.understood && names_registers && operation.transfer == binary::Transfer::kNone) {
      return kThreadRegisters;
    }
    if (binary::facts_of(operation.mnemonic()).completion != Completion::kUnwatched) continue;
    registers |= (operation.reads & binary::kGeneralRegisters) | operation.writes;
  }
  return registers & kThreadRegisters;
}

unsigned copy_counters(const std::vector<Instruction>& code, const SectionFlow& flow) {
  unsigned of_copies = 0;
  unsigned of_others = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    const std::string_view name = flow.operations[i].mnemonic();
    (name == "LDGDEPBAR" || name == "UTMACMDFLUSH" ? of_copies : of_others) |=
        1U << code[i].get(field::kWriteScoreboard) | 1U << code[i].get(field::kReadScoreboard);
  }
  return of_copies & ~of_others & 1U;  // the compiler counts them on the first
}

void watch_registers(std::vector<Instruction>& code, const SectionFlow& flow,
                     const RegisterSet& touched) {
  std::vector<std::string_view> shared_units;
  for (size_t i = 0; i < code.size(); ++i) {
    const std::string_view unit = unit_of(flow.operations[i]);
    if ((has_board(code[i], field::kWriteScoreboard) ||
         has_board(code[i], field::kReadScoreboard)) &&
        std::ranges::count(shared_units, unit) == 0) {
      shared_units.push_back(unit);
    }
  }
  const unsigned scoreboard = least_used_scoreboard(code);
  for (size_t i = 0; i < code.size(); ++i) {
    const Operation& operation = flow.operations[i];
    const Completion completion = binary::facts_of(operation.mnemonic()).completion;
    const bool is_late = completion == Completion::kScoreboard ||
                         (completion == Completion::kEither &&
                          std::ranges::count(shared_units, unit_of(operation)) > 0);
    if (!is_late || has_board(code[i], field::kWriteScoreboard)) continue;
    // For a form that is not known, `writes` has all of its operands.
    const std::string_view name = operation.mnemonic();
    const bool is_store = name.starts_with("ST") || name == "SUST" || name == "SURED";
    if (operation.writes.meets(touched) && !is_store) {
      give_scoreboard(code[i], field::kWriteScoreboard, scoreboard);
    } else if ((operation.reads & binary::kGeneralRegisters).meets(touched) &&
               !has_board(code[i], field::kReadScoreboard)) {
      give_scoreboard(code[i], field::kReadScoreboard, scoreboard);
    }
  }
}

void clear_reuse_before(std::vector<Instruction>& code, const SectionFlow& flow, uint32_t offset) {
  constexpr uint32_t kLookBack = 4;
  const uint32_t end = offset / kInstructionBytes;
  for (uint32_t i = end - std::min(end, kLookBack); i < end; ++i) {
    if (flow.operations[i].sass.find(".reuse") != std::string::npos) code[i].set(field::kReuse, 0);
  }
}

}  // namespace warpglass::instrument
