#include "binary/lines/line_table.h"

#include <elf.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "binary/elf/cubin.h"
#include "binary/lines/inlined_names.h"
#include "binary/lines/sections.h"

namespace warpglass::binary {
namespace {

constexpr std::string_view kUnnamedInlined = "(inlined)";

// All code sections of a cubin start at address 0, so each is given 4 GiB of its own.
uint64_t address_of(uint32_t section, uint64_t offset) {
  return (uint64_t{section} << 32) + offset;
}

void apply_relocations(const Sections& sections, const Elf64_Shdr& table, Bytes& copy) {
  const bool has_addends = table.sh_type == SHT_RELA;
  const size_t entry_size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  const Elf64_Shdr target = sections.at(table.sh_info);
  const ByteView entries = sections.contents(table);
  const ByteView symbols = sections.contents(sections.at(table.sh_link));
  for (size_t at = 0; at + entry_size <= entries.size(); at += entry_size) {
    const auto entry = load<Elf64_Rel>(entries, at);
    if (ELF64_R_TYPE(entry.r_info) != kAddressRelocation) continue;
    const auto symbol = load<Elf64_Sym>(symbols, ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
    const auto in_place = load<uint64_t>(sections.contents(target), entry.r_offset);
    const uint64_t addend = has_addends ? load<uint64_t>(entries, at + sizeof(entry)) : in_place;
    store(copy, entry.r_offset, address_of(symbol.st_shndx, symbol.st_value + addend));
  }
}

// A copy of the line programs with real addresses; empty if there are none.
Bytes relocated_line_programs(const Sections& sections, LineTable::Of text) {
  const uint32_t programs =
      sections.find(text == LineTable::Of::kPtx ? ".nv_debug_line_sass" : ".debug_line");
  Bytes copy;
  for (uint32_t index = 0; programs != 0 && index < sections.count(); ++index) {
    const Elf64_Shdr table = sections.at(index);
    if ((table.sh_type != SHT_REL && table.sh_type != SHT_RELA) || table.sh_info != programs)
      continue;
    if (copy.empty()) append_bytes(copy, sections.contents(sections.at(programs)));
    apply_relocations(sections, table, copy);
  }
  return copy;
}

}  // namespace

class LineTable::Reader {
 public:
  Reader(LineTable& table, const InlinedNames& names) : table_(table), names_(names) {}

  void read(size_t unit, const LineProgram& program) {
    std::map<uint64_t, uint32_t> file_numbers;
    std::vector<Row>& rows = table_.rows_;
    size_t sequence_start = rows.size();
    for (const LineProgram::Row& each : program.rows) {
      Row row{each.address, 0, 0};
      if (each.file - 1 < program.files.size() && !each.ends_sequence) {
        const auto [file, is_new] = file_numbers.try_emplace(each.file, table_.files_.size());
        if (is_new) table_.files_.push_back(program.files[each.file - 1]);
        row = {each.address, file->second, each.line};
      }
      if (each.call_row - 1 < rows.size() - sequence_start && !each.ends_sequence) {
        row.inlining = static_cast<uint32_t>(table_.inlinings_.size());
        table_.inlinings_.push_back({number_of(names_.name(unit, each.name_offset)),
                                     rows[sequence_start + each.call_row - 1]});
      }
      rows.push_back(row);
      if (each.ends_sequence) sequence_start = rows.size();
    }
  }

 private:
  uint32_t number_of(std::string_view symbol) {
    const auto [known, is_new] = symbol_numbers_.try_emplace(symbol, table_.symbols_.size());
    if (is_new) table_.symbols_.emplace_back(symbol.empty() ? kUnnamedInlined : symbol);
    return known->second;
  }

  LineTable& table_;
  const InlinedNames& names_;
  std::map<std::string_view, uint32_t> symbol_numbers_;
};

LineTable::LineTable(ByteView cubin, Of text) {
  try {
    const Sections sections(cubin);
    std::vector<LineProgram> units;
    visit_line_programs(relocated_line_programs(sections, text), {},
                        [&](LineProgram unit) { units.push_back(std::move(unit)); });
    for (LineProgram& unit : text == Of::kPtx ? std::span(units) : std::span<LineProgram>()) {
      unit.files = {{"PTX"}};  // it names none
      for (LineProgram::Row& row : unit.rows) row.file = 1;
    }
    const InlinedNames names(sections.contents(sections.at(sections.find(".debug_str"))), units);
    Reader reader(*this, names);
    for (size_t unit = 0; unit < units.size(); ++unit) reader.read(unit, units[unit]);
  } catch (const Error&) {
    return;  // lines are a convenience: everything else works without them
  }
  std::ranges::stable_sort(rows_, {}, [](const Row& row) {
    return std::pair(row.address, row.line != 0);  // one sequence may end where another starts
  });
}

std::vector<std::set<uint32_t>> LineTable::lines_by_file() const {
  std::vector<std::set<uint32_t>> lines(files_.size());
  for (const Row& row : rows_) {
    if (row.line != 0) lines[row.file].insert(row.line);
  }
  return lines;
}

SourceLine LineTable::line_of(const Row& row) const {
  return row.line == 0 ? SourceLine{} : SourceLine{files_[row.file].path, row.line};
}

const LineTable::Row* LineTable::row_at(uint32_t section, uint32_t offset) const {
  const auto after =
      std::ranges::upper_bound(rows_, address_of(section, offset), {}, &Row::address);
  if (after == rows_.begin() || std::prev(after)->address < address_of(section, 0)) return nullptr;
  return &*std::prev(after);
}

SourceLine LineTable::instruction_line(uint32_t section, uint32_t offset) const {
  const Row* const row = row_at(section, offset);
  return row == nullptr ? SourceLine{} : line_of(*row);
}

std::vector<InlineFrame> LineTable::inline_stack(uint32_t section, uint32_t offset) const {
  constexpr size_t kDeepest = 256;
  std::vector<InlineFrame> stack;
  const Row* row = row_at(section, offset);
  if (row == nullptr || (row->line == 0 && row->inlining == 0)) return stack;
  for (; row->inlining != 0 && stack.size() < kDeepest; row = &inlinings_[row->inlining].call) {
    stack.push_back({line_of(*row), symbols_[inlinings_[row->inlining].symbol]});
  }
  stack.push_back({line_of(*row), ""});
  return stack;
}

SourceLine LineTable::starting_line(uint32_t section, uint32_t offset) const {
  const uint64_t address = address_of(section, offset);
  for (auto row = std::ranges::lower_bound(rows_, address, {}, &Row::address);
       row != rows_.end() && row->address == address; ++row) {
    if (row->line != 0) return line_of(*row);
  }
  return {};
}

}  // namespace warpglass::binary
