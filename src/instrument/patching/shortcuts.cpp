#include "instrument/patching/shortcuts.h"

#include <algorithm>

namespace warpglass::instrument {
namespace {

using binary::CodeSection;
using binary::Instruction;
using binary::kInstructionBytes;
namespace field = binary::field;
namespace operation = binary::operation;

// Calls of the driver are left out: their probes move the return address themselves.
std::set<uint32_t> return_points(const CodeSection& section) {
  std::set<uint32_t> offsets;
  for (const Site& site : section.sites) {
    if (site.kind == SiteKind::kCall || site.kind == SiteKind::kIndirectCall) {
      offsets.insert(site.offset + kInstructionBytes);
    }
  }
  return offsets;
}

void edit_relocations(binary::Cubin& cubin, const CodeSection& section,
                      const std::map<uint32_t, Placement>& placements) {
  const std::set<uint32_t> returns = return_points(section);
  const Bytes& code = cubin.elf().section(section.index).data;
  cubin.edit_addends(section.index, [&](binary::Relocation& relocation) {
    const Elf64_Sym& symbol = cubin.symbols()[relocation.symbol].entry;
    const uint64_t target = symbol.st_value + static_cast<uint64_t>(relocation.addend);
    const auto placement = placements.find(symbol.st_shndx);
    if (placement == placements.end() || target % kInstructionBytes != 0 ||
        target / kInstructionBytes >= placement->second.starts.size()) {
      return;
    }
    const auto user =
        load<Instruction>(code, relocation.offset / kInstructionBytes * kInstructionBytes);
    const bool is_return_address =
        symbol.st_shndx == section.index && returns.contains(static_cast<uint32_t>(target));
    if (!user.is(operation::kCallAbsolute) && !is_return_address) return;
    relocation.addend += int64_t{placement->second.starts[target / kInstructionBytes]} -
                         static_cast<int64_t>(target);
  });
}

// A kernel's own functions return to an offset in its section, which the caller holds as a plain
// number. That number must be set somewhere, so if only one instruction sets it, this is the one.
void edit_return_offsets(binary::Cubin& cubin, const binary::CodeMap& map,
                         const CodeSection& section, const Placement& placement) {
  std::multimap<uint32_t, uint32_t> setters;
  for (uint32_t index = 0; index < section.instructions.size(); ++index) {
    const Instruction each = section.instructions[index];
    if (each.is(operation::kReturn) && each.get(field::kAbsoluteReturn) != 0) return;
    if (const auto constant = constant_moved_by(each)) setters.emplace(*constant, index);
  }
  for (const Site& site : section.sites) {
    const uint32_t back = site.offset + kInstructionBytes;
    if (site.kind != SiteKind::kCall || !section.at(site.offset).is(operation::kCallRelative) ||
        binary::is_unnamed(map.functions[site.callee]) || setters.count(back) != 1 ||
        back / kInstructionBytes >= placement.starts.size()) {
      continue;
    }
    Bytes& code = cubin.elf().section(section.index).data;
    const uint32_t at = placement.instructions[setters.find(back)->second];
    auto setter = load<Instruction>(code, at);
    // The third form does arithmetic on halves, which does not keep all numbers as they are.
    if (!setter.is(operation::kMove) && !setter.is(operation::kMultiplyAdd)) continue;
    store(code, at, setter.set(field::kImmediate, placement.starts[back / kInstructionBytes]));
  }
}

}  // namespace

void shorten_calls_and_returns(binary::Cubin& cubin, const binary::CodeMap& map,
                               const std::map<uint32_t, Placement>& placements) {
  for (const CodeSection& section : map.sections) {
    const auto placement = placements.find(section.index);
    if (placement == placements.end()) continue;
    edit_relocations(cubin, section, placements);
    edit_return_offsets(cubin, map, section, placement->second);
  }
}

}  // namespace warpglass::instrument
