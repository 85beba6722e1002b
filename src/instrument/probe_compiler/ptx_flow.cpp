#include "instrument/probe_compiler/ptx_flow.h"

#include <algorithm>

#include "base/error.h"
#include "instrument/probe_compiler/ptx_instructions.h"

namespace warpglass::instrument {
namespace {

// The condition that holds in the lanes that are to go on at a block.
std::string waiting_at(size_t block) { return fmt::format("%p waiting at {}", block); }

bool has_result(const PtxInstruction& instruction) {
  return !instruction.operands.empty() && !instruction.has("st") && !instruction.has("red");
}

class FunctionTranslator {
 public:
  FunctionTranslator(const std::vector<PtxBlock>& blocks, StepBuilder& steps,
                     PtxRegisters& registers)
      : blocks_(blocks),
        steps_(steps),
        registers_(registers),
        loop_ends_(blocks.size()),
        loops_(blocks.size()) {
    for (size_t i = 0; i < blocks.size(); ++i) {
      for (const size_t target : {blocks[i].taken, blocks[i].next}) {
        if (target <= i) loop_ends_[target] = i + 1;
      }
    }
  }

  void translate(const std::string& file, Term active) {
    registers_.set(waiting_at(0), {active, 0});
    size_t pinned_until = 0;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      if (loop_ends_[i] != 0 && i >= pinned_until) pinned_until = pin_for_loops(i);
      if (loop_ends_[i] != 0) loops_[i] = steps_.start_loop();
      Term here = registers_.condition(waiting_at(i));
      registers_.set(waiting_at(i), {kNever, 0});
      // Conditions are scarce, so where all lanes meet again, an older one will do.
      if (i >= pinned_until) here = simplest_condition(i, here);
      for (const PtxInstruction& instruction : blocks_[i].instructions) {
        try {
          translate_instruction(instruction, here, steps_, registers_);
        } catch (const Error& error) {
          fail("{}({}): {}", file, instruction.line, error.what());
        }
      }
      leave(i, here);
      if (i + 1 == pinned_until) registers_.release();
    }
  }

 private:
  // A block has the lanes of an earlier one if nothing leads into or out of those between them.
  Term simplest_condition(size_t block, Term condition) {
    for (const auto& [earlier, its_condition] : conditions_) {
      bool closed = true;
      for (size_t from = 0; from < block; ++from) {
        for (const size_t to : targets_of(from)) {
          closed = closed && (from < earlier ? to <= earlier || to > block : to <= block);
        }
      }
      if (closed) return conditions_[block] = its_condition;
    }
    return conditions_[block] = condition;
  }

  [[nodiscard]] std::vector<size_t> targets_of(size_t index) const {
    const PtxBlock& block = blocks_[index];
    return block.condition.empty() ? std::vector{block.next} : std::vector{block.taken, block.next};
  }

  void leave(size_t index, Term here) {
    const PtxBlock& block = blocks_[index];
    const Term jumps = block.condition.empty() ? kNever : registers_.condition(block.condition);
    for (const auto& [target, lanes] : {std::pair{block.taken, jumps}, {block.next, !jumps}}) {
      if (target == PtxBlock::kEnd) continue;
      const Term waiting = registers_.condition(waiting_at(target));
      registers_.set(waiting_at(target), {steps_.either(waiting, steps_.both(here, lanes)), 0});
    }
    for (size_t head = index + 1; head-- > 0;) {
      if (loop_ends_[head] != index + 1) continue;
      steps_.repeat_if_any(loops_[head], registers_.condition(waiting_at(head)));
    }
  }

  // Pins what the loops from `first` on set, and must remember. Gives their end.
  size_t pin_for_loops(size_t first) {
    size_t end = loop_ends_[first];
    for (size_t i = first; i < end; ++i) end = std::max(end, loop_ends_[i]);
    // A stretch is passed straight through: loops start and end only between stretches.
    std::map<std::string, std::set<size_t>> stretches;  // in which each register is named
    std::set<std::string> names;
    size_t stretch = 0;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      if (loop_ends_[i] != 0 || std::ranges::count(loop_ends_, i) > 0) ++stretch;
      const auto note = [&](const std::string& name, bool sets) {
        stretches[name.substr(name.starts_with('!') ? 1 : 0)].insert(stretch);
        if (sets && i >= first && i < end) names.insert(name);
      };
      note(waiting_at(i), true);
      note(blocks_[i].condition, false);
      for (const size_t target : targets_of(i)) note(waiting_at(target), true);
      for (const PtxInstruction& each : blocks_[i].instructions) {
        note(each.guard, false);
        for (size_t operand = 0; operand < each.operands.size(); ++operand) {
          for (const std::string& name : each.operands[operand])
            note(name, operand == 0 && has_result(each));
        }
      }
    }
    std::erase_if(names, [&](const std::string& name) { return stretches[name].size() == 1; });
    for (size_t i = first; i < end; ++i) {
      if (loop_ends_[i] != 0) names.insert(waiting_at(i));
    }
    registers_.pin(names);
    return end;
  }

  const std::vector<PtxBlock>& blocks_;
  StepBuilder& steps_;
  PtxRegisters& registers_;
  std::vector<size_t> loop_ends_;  // by the loop's first block; 0 for other blocks
  std::vector<uint32_t> loops_;
  std::map<size_t, Term> conditions_;  // of the blocks outside loops
};

}  // namespace

void translate_function(const std::vector<PtxBlock>& blocks, const std::string& file, Term active,
                        StepBuilder& steps, PtxRegisters& registers) {
  FunctionTranslator(blocks, steps, registers).translate(file, active);
}

}  // namespace warpglass::instrument
