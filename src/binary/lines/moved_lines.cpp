#include "binary/lines/moved_lines.h"

#include <algorithm>

#include "binary/lines/line_program.h"
#include "binary/sass/instruction.h"

namespace warpglass::binary {
namespace {

constexpr const char* kLines = ".debug_line";

// In these, an address has its symbol's number in the high word, and its offset in the low one.
Bytes programs_with_symbols(const Cubin& cubin, uint32_t lines) {
  Bytes programs = cubin.elf().section(lines).data;
  for (const Relocation& each : cubin.relocations(lines)) {
    if (each.type != kAddressRelocation || each.offset + sizeof(uint64_t) > programs.size())
      continue;
    const uint64_t addend = each.addend != 0 ? each.addend : load<uint64_t>(programs, each.offset);
    store(programs, each.offset,
          (uint64_t{each.symbol} << 32) + cubin.symbols()[each.symbol].entry.st_value + addend);
  }
  return programs;
}

// The original's rows come again, because nvdisasm reads only the last sequence of a function.
std::vector<LineProgram::Row> with_copies(std::span<const LineProgram::Row> original,
                                          std::span<const CodeCopy> copies) {
  std::vector rows(original.begin(), original.end());
  for (const CodeCopy& starts : copies) {
    rows.pop_back();
    const size_t before = rows.size();
    for (LineProgram::Row row : original) {
      const auto offset = static_cast<uint32_t>(row.address);
      row.address -= offset;
      row.address += starts[std::min<size_t>(offset / kInstructionBytes, starts.size() - 1)];
      if (row.call_row != 0) row.call_row += before;
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace

void add_lines_of_copies(Cubin& cubin, const std::map<uint32_t, std::vector<CodeCopy>>& copies) {
  const uint32_t lines = cubin.elf().find_section(kLines);
  if (lines == 0) return;
  visit_line_programs(programs_with_symbols(cubin, lines), {}, [&](LineProgram program) {
    if (program.head.empty()) return;
    Bytes unit(program.head.begin(), program.head.end());
    const size_t unit_at = cubin.elf().section(lines).data.size() + sizeof(uint32_t);
    for (std::span rest(program.rows); !rest.empty();) {
      const auto last = std::ranges::find_if(rest, &LineProgram::Row::ends_sequence);
      if (last == rest.end()) break;
      const std::span rows(rest.begin(), last + 1);
      rest = rest.subspan(rows.size());
      const uint64_t symbol = rows.front().address >> 32;
      if (symbol >= cubin.symbols().size()) continue;
      const Elf64_Sym& entry = cubin.symbols()[symbol].entry;
      const auto own = copies.find(entry.st_shndx);
      if (own == copies.end()) continue;
      cubin.add_relocation(
          lines, static_cast<uint32_t>(unit_at + unit.size() + kAddressInSequence),
          kAddressRelocation, static_cast<uint32_t>(symbol),
          static_cast<int64_t>(static_cast<uint32_t>(rows.front().address) - entry.st_value));
      append_bytes(unit, encode_sequence(with_copies(rows, own->second)));
    }
    if (unit.size() == program.head.size()) return;
    append(cubin.elf().section(lines).data, static_cast<uint32_t>(unit.size()));
    append_bytes(cubin.elf().section(lines).data, unit);
  });
}

}  // namespace warpglass::binary
