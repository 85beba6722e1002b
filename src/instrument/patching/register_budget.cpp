#include "instrument/patching/register_budget.h"

#include <algorithm>
#include <utility>

#include "instrument/patching/needs.h"

namespace warpglass::instrument {
namespace {

constexpr uint32_t kAllocationStep = 8;
constexpr uint32_t kNeverLimiting = 32;
constexpr uint32_t kMostRegisters = 255;

std::map<uint32_t, uint32_t> stated_counts(const binary::Cubin& cubin) {
  std::map<uint32_t, uint32_t> counts;
  const std::vector<uint32_t> words = cubin.attribute_words(0, binary::Attribute::kRegisterCount);
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    if (words[i] >= cubin.symbols().size()) continue;
    uint32_t& count = counts[cubin.symbols()[words[i]].entry.st_shndx];
    count = std::max(count, words[i + 1]);
  }
  return counts;
}

// The smallest count that setmaxnreg sets, or 0 if there is none.
uint32_t fewest_after_trade(const binary::SectionFlow& flow) {
  uint32_t fewest = 0;
  for (const binary::Operation& operation : flow.operations) {
    if (operation.mnemonic() != "USETMAXREG") continue;
    const size_t number = operation.sass.rfind("0x");
    const auto count = number == std::string::npos
                           ? kProbeRegisters
                           : static_cast<uint32_t>(strtoul(&operation.sass[number], nullptr, 16));
    fewest = fewest == 0 ? count : std::min(fewest, count);
  }
  return fewest;
}

}  // namespace

std::vector<bool> blocks_after_giving(const binary::SectionFlow& flow) {
  std::vector<bool> reached(flow.blocks.size());
  std::vector<uint32_t> left;
  for (uint32_t index = 0; index < flow.operations.size(); ++index) {
    const binary::Operation& operation = flow.operations[index];
    if (operation.mnemonic() == "USETMAXREG" &&
        !operation.opcode().starts_with("USETMAXREG.TRY_ALLOC"))
      left.push_back(flow.block_at(index * binary::kInstructionBytes));
  }
  while (!left.empty()) {
    const uint32_t index = left.back();
    left.pop_back();
    if (reached[index]) continue;
    reached[index] = true;
    const binary::BasicBlock& block = flow.blocks[index];
    const binary::Operation& last = flow.at(block.end - binary::kInstructionBytes);
    const bool may_lead_anywhere = !last.understood || last.transfer == binary::Transfer::kCall ||
                                   last.transfer == binary::Transfer::kReturn;
    if (may_lead_anywhere) return std::vector(flow.blocks.size(), true);
    left.insert(left.end(), block.successors.begin(), block.successors.end());
  }
  return reached;
}

std::map<uint32_t, RegisterBudget> register_budgets(const binary::Cubin& cubin,
                                                    const binary::CodeMap& map,
                                                    const binary::ModuleFlow& flow) {
  std::map<uint32_t, uint32_t> counts = stated_counts(cubin);
  std::map<uint32_t, RegisterBudget> budgets;
  std::set<uint32_t> known_callees;
  uint32_t fewest_in_functions = kMostRegisters;
  for (const binary::CodeSection& section : map.sections) {
    const auto found = flow.find(section.index);
    const uint32_t traded = found == flow.end() ? 0 : fewest_after_trade(found->second);
    if (traded != 0 && !section.is_kernel)
      fewest_in_functions = std::min(fewest_in_functions, traded);
    const bool may_grow = section.is_kernel && found != flow.end() && traded == 0;
    const auto own =
        std::clamp(static_cast<uint32_t>(round_up(counts[section.index], kAllocationStep)),
                   may_grow ? kNeverLimiting : kProbeRegisters, kMostRegisters);
    budgets[section.index] = {own, traded == 0 ? own : std::min(own, traded)};
  }

  // A shared function has what its poorest caller has, where all of those are known.
  for (const binary::CodeSection& section : map.sections) {
    for (const Site& site : section.sites) {
      if (site.kind == SiteKind::kCall) known_callees.insert(map.functions[site.callee].section);
    }
  }
  for (const uint32_t function : map.pointed_to)
    known_callees.erase(map.functions[function].section);
  for (const binary::CodeSection& section : map.sections) {
    uint32_t& available = budgets[section.index].available;
    if (!section.is_kernel && known_callees.contains(section.index)) available = kMostRegisters;
    available = std::min(available, fewest_in_functions);
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const binary::CodeSection& section : map.sections) {
      // Code that was not analysed may have given registers away.
      const uint32_t offered =
          flow.contains(section.index) ? budgets[section.index].available : kProbeRegisters;
      for (const Site& site : section.sites) {
        if (site.kind != SiteKind::kCall) continue;
        uint32_t& available = budgets[map.functions[site.callee].section].available;
        changed = changed || offered < available;
        available = std::min(available, offered);
      }
    }
  }
  for (const binary::CodeSection& section : map.sections) {
    RegisterBudget& budget = budgets[section.index];
    budget.untraded =
        section.is_kernel ? std::min(budget.allocated, fewest_in_functions) : budget.available;
  }
  return budgets;
}

}  // namespace warpglass::instrument
