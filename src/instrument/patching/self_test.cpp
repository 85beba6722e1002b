#include "instrument/patching/self_test.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace warpglass::instrument {
namespace {

using binary::Register;
using binary::RegisterSet;

void scramble(binary::Assembler& code, const RegisterSet& given) {
  constexpr uint32_t kOddMultiplier = 0x9e3779b1;
  std::optional<Register> noise;
  given.for_each([&](unsigned number) {
    const Register next{static_cast<uint8_t>(number)};
    if (number >= RegisterSet::kPredicate) {
      code.compare_signed({static_cast<uint8_t>(number - RegisterSet::kPredicate)}, *noise,
                          number % 2 == 0 ? binary::Compare::kLess : binary::Compare::kAtLeast,
                          binary::kZero);
    } else if (noise) {
      code.multiply_add(next, *noise, kOddMultiplier + 2 * number, binary::kZero);
    } else {
      // The very first instruction writes, to meet whatever may still be under way.
      noise = next;
      code.move(next, kOddMultiplier);
      code.read_special(next, binary::Special::kLanesBelow);
      code.multiply_add(next, next, kOddMultiplier, binary::kZero);
      code.add(next, next, kOddMultiplier);
    }
  });
}

}  // namespace

void add_scramblers(Patcher& patcher, const std::vector<uint32_t>& sections, unsigned variant) {
  const ProbeNeeds any_few{.groups = {4, 2, 1, 1}, .predicates = 2, .overlaps_program = true};
  const ProbeNeeds all_low{
      .fixed = RegisterSet::range(0, 1) | RegisterSet::range(2, 19) | binary::kPredicates,
      .overlaps_program = true};
  const unsigned step = variant < 3 ? 1 : variant;
  for (const binary::CodeSection& section : patcher.map().sections) {
    if (std::ranges::count(sections, section.index) == 0) continue;
    const auto flow = patcher.flow().find(section.index);
    for (uint32_t index = 0; index < section.instructions.size(); index += step) {
      const uint32_t offset = index * binary::kInstructionBytes;
      const bool is_padding = flow != patcher.flow().end() &&
                              !flow->second.blocks[flow->second.block_at(offset)].reachable;
      if (is_padding) continue;
      const ProbeNeeds& needs = (index / step + variant) % 2 == 0 ? any_few : all_low;
      patcher.insert(section.index, offset, needs, [needs](ProbeSite& site) {
        RegisterSet given = needs.fixed;
        for (size_t i = 0; i < site.groups.size(); ++i) {
          given |= operands(site.groups[i], needs.groups[i]);
        }
        for (const binary::Predicate predicate : site.predicates) given |= operands(predicate);
        scramble(site.code, given);
      });
    }
  }
}

std::string describe(const PatchCounts& counts) {
  uint64_t skipped = 0;
  std::vector<std::string> causes;
  for (const auto& [hazard, count] : counts.skipped) {
    skipped += count;
    causes.push_back(fmt::format("{}: {}", describe(hazard), count));
  }
  return fmt::format("{} probes, {} spilling, {} skipped{}", counts.probes, counts.spilling,
                     skipped, causes.empty() ? "" : fmt::format(" ({})", fmt::join(causes, "; ")));
}

}  // namespace warpglass::instrument
