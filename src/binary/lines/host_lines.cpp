#include "binary/lines/host_lines.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "binary/lines/sections.h"

namespace warpglass::binary {

HostLines::HostLines(ByteView file) {
  try {
    const Sections sections(file);
    const auto contents = [&](const char* name) {
      const Elf64_Shdr section = sections.at(sections.find(name));
      return (section.sh_flags & SHF_COMPRESSED) == 0 ? sections.contents(section) : ByteView();
    };
    visit_line_programs(contents(".debug_line"), contents(".debug_line_str"),
                        [this](const LineProgram& unit) { add(unit); });
  } catch (const Error&) {
    return;
  }
  // One sequence may begin where another ends.
  std::ranges::stable_sort(rows_, {},
                           [](const Row& row) { return std::pair(row.address, row.line != 0); });
}

void HostLines::add(const LineProgram& unit) {
  std::map<uint64_t, uint32_t> numbers;
  size_t sequence_start = rows_.size();
  for (const LineProgram::Row& row : unit.rows) {
    // Of the rows of one address, the last holds.
    if (rows_.size() > sequence_start && rows_.back().address == row.address) rows_.pop_back();
    rows_.push_back({row.address, 0, 0});
    if (row.ends_sequence) {
      // The linker puts the code that it drops at 0.
      if (rows_[sequence_start].address == 0) rows_.resize(sequence_start);
      sequence_start = rows_.size();
    } else if (row.file - 1 < unit.files.size()) {
      const auto [file, is_new] = numbers.try_emplace(row.file, files_.size());
      if (is_new) files_.push_back(unit.files[row.file - 1].path);
      rows_.back() = {row.address, file->second, row.line};
    }
  }
}

SourceLine HostLines::line_at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(rows_, address, {}, &Row::address);
  if (next == rows_.begin() || std::prev(next)->line == 0) return {};
  return {files_[std::prev(next)->file], std::prev(next)->line};
}

}  // namespace warpglass::binary
