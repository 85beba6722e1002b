#include "binary/flow/section_flow.h"

#include <algorithm>
#include <utility>

#include "binary/flow/operands.h"
#include "binary/sass/instruction.h"

namespace warpglass::binary {
namespace {

std::string_view after_first_word(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' ', text.find(' ')), text.size()));
}

std::string_view unguarded(std::string_view sass) {
  return sass.starts_with('@') ? after_first_word(sass) : sass;
}

void set_transfer(Operation& operation, Instruction instruction, int64_t relative) {
  const std::string_view name = operation.mnemonic();
  const std::string_view operands = operation.operands();
  const auto add_relative = [&] { operation.targets.push_back(static_cast<uint32_t>(relative)); };
  const bool conditional = operation.guarded || instruction.get(field::kSecondGuard) != 7;
  if (name == "BRA") {
    operation.transfer = Transfer::kBranch;
    operation.falls_through =
        conditional || operation.opcode() != "BRA" || operands.find(',') != std::string_view::npos;
    add_relative();
  } else if (name == "WARPSYNC" && !can_move(instruction)) {
    operation.transfer = Transfer::kBranch;  // to the end of its collective region
    add_relative();
  } else if (name == "BRX" || name == "BRXU" || name == "JMX" || name == "JMXU" || name == "JMP") {
    operation.transfer = Transfer::kIndirectBranch;
    operation.falls_through = conditional || operation.opcode() != "BRX";
    operation.understood = operation.understood && !operation.targets.empty();
  } else if (name == "CALL") {
    operation.transfer = Transfer::kCall;
    if (instruction.is(operation::kCallRelative) && has_constant_target(instruction))
      add_relative();
  } else if (name == "RET" || name == "EXIT") {
    operation.transfer = name == "RET" ? Transfer::kReturn : Transfer::kExit;
    operation.falls_through = conditional;
  }
}

void mark_reachable(SectionFlow& flow, const std::vector<uint32_t>& entries) {
  std::vector<uint32_t> pending;
  pending.reserve(entries.size());
  for (const uint32_t entry : entries) pending.push_back(flow.block_at(entry));
  while (!pending.empty()) {
    BasicBlock& block = flow.blocks[pending.back()];
    pending.pop_back();
    if (std::exchange(block.reachable, true)) continue;
    pending.insert(pending.end(), block.successors.begin(), block.successors.end());
  }
}

void find_blocks(SectionFlow& flow, std::vector<uint32_t> entries) {
  const auto size = static_cast<uint32_t>(flow.operations.size() * kInstructionBytes);
  std::vector<bool> starts(flow.operations.size() + 1);
  for (uint32_t index = 0; index < flow.operations.size(); ++index) {
    Operation& operation = flow.operations[index];
    const auto is_outside = [&](uint32_t at) { return at >= size || at % kInstructionBytes != 0; };
    if (std::erase_if(operation.targets, is_outside) > 0) operation.understood = false;
    if (operation.transfer != Transfer::kNone) starts[index + 1] = true;
    for (const uint32_t target : operation.targets) {
      starts[target / kInstructionBytes] = true;
      if (operation.transfer == Transfer::kCall) entries.push_back(target);
    }
  }
  entries.push_back(0);
  for (const uint32_t entry : entries) starts.at(entry / kInstructionBytes) = true;
  for (uint32_t at = 0; at < size; at += kInstructionBytes) {
    if (starts[at / kInstructionBytes]) flow.blocks.push_back({at});
    flow.blocks.back().end = at + kInstructionBytes;
  }
  for (uint32_t index = 0; index < flow.blocks.size(); ++index) {
    const uint32_t end = flow.blocks[index].end;
    const Operation& last = flow.at(end - kInstructionBytes);
    const auto link = [&](uint32_t offset) {
      const uint32_t next = flow.block_at(offset);
      if (std::ranges::count(flow.blocks[index].successors, next) > 0) return;
      flow.blocks[index].successors.push_back(next);
      flow.blocks[next].predecessors.push_back(index);
    };
    if (last.falls_through && end < size) link(end);
    if (last.transfer != Transfer::kCall) std::ranges::for_each(last.targets, link);
  }
  mark_reachable(flow, entries);
}

}  // namespace

std::string_view Operation::opcode() const {
  const std::string_view rest = unguarded(sass);
  return rest.substr(0, rest.find(' '));
}

std::string_view Operation::mnemonic() const { return opcode().substr(0, opcode().find('.')); }

std::string_view Operation::operands() const { return after_first_word(unguarded(sass)); }

uint32_t SectionFlow::block_at(uint32_t offset) const {
  const auto after = std::ranges::upper_bound(blocks, offset, {}, &BasicBlock::begin);
  return static_cast<uint32_t>(after - blocks.begin() - 1);
}

SectionFlow make_section_flow(const Cubin& cubin, uint32_t section,
                              const std::vector<std::string>& listing,
                              std::vector<uint32_t> entries) {
  const auto code = cubin.elf().section(section).entries<Instruction>();
  std::map<uint32_t, std::vector<uint32_t>> jump_tables = cubin.jump_tables(section);
  SectionFlow flow;
  flow.operations.reserve(code.size());
  for (const Instruction instruction : code) {
    const auto at = static_cast<uint32_t>(flow.operations.size() * kInstructionBytes);
    Operation& operation =
        flow.operations.emplace_back(Operation{listing.at(at / kInstructionBytes)});
    if (const auto table = jump_tables.find(at); table != jump_tables.end()) {
      operation.targets = std::move(table->second);
    }
    read_operands(operation);
    set_transfer(
        operation, instruction,
        at + kInstructionBytes + relative_target(branch_encoding(cubin.sm()), instruction));
  }
  find_blocks(flow, std::move(entries));
  return flow;
}

}  // namespace warpglass::binary
