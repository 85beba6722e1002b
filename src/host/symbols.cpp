#include "host/symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <gelf.h>

#include <algorithm>
#include <span>

#include "host/system_files.h"

namespace warpglass::host {
namespace {

using format::host::SourceFrame;
using OpenElf = std::unique_ptr<Elf, decltype(&elf_end)>;

// libdw reads all of a file's debug information into memory.
constexpr uint64_t kMaxDebugBytes = uint64_t{1} << 30;

OpenElf open_elf(int descriptor) {
  elf_version(EV_CURRENT);
  return {elf_begin(descriptor, ELF_C_READ, nullptr), elf_end};
}

// Calls `visit` with the index of each address in [start, end).
template <typename Visit>
void for_addresses_in(std::span<const uint64_t> addresses, uint64_t start, uint64_t end,
                      Visit visit) {
  size_t index = std::ranges::lower_bound(addresses, start) - addresses.begin();
  for (; index < addresses.size() && addresses[index] < end; ++index) visit(index);
}

// Of a function's aliases, that which programs write: `read`, not `__GI___libc_read`.
bool is_plainer_name(std::string_view name, std::string_view other) {
  return other.empty() || std::pair(name.find_first_not_of('_'), name.size()) <
                              std::pair(other.find_first_not_of('_'), other.size());
}

void name_by_symbol_tables(Elf* elf, std::span<const uint64_t> addresses,
                           std::vector<std::string>& names) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* const table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int number = 0; gelf_getsym(table, number, &symbol) != nullptr; ++number) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      for_addresses_in(addresses, symbol.st_value, symbol.st_value + symbol.st_size, [&](size_t i) {
        const char* const text = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (text == nullptr) return;
        const std::string_view name(text, std::strcspn(text, "@"));
        if (is_plainer_name(name, names[i])) names[i] = name;
      });
    }
  }
}

// By the build's id. libdw's own function for that would bring in bzip2 and xz.
Descriptor open_debug_file(Elf* elf) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    Elf_Data* const data = header.sh_type == SHT_NOTE ? elf_getdata(section, nullptr) : nullptr;
    GElf_Nhdr note{};
    size_t name = 0;
    size_t start = 0;
    if (gelf_getnote(data, 0, &note, &name, &start) == 0 || note.n_type != NT_GNU_BUILD_ID ||
        note.n_descsz < 2) {
      continue;
    }
    const ByteView id(static_cast<const uint8_t*>(data->d_buf) + start, note.n_descsz);
    const std::string path = fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", id[0],
                                         fmt::join(id.subspan(1), ""));
    return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  }
  return Descriptor();
}

uint64_t debug_bytes(Elf* elf) {
  uint64_t total = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if ((header.sh_flags & SHF_ALLOC) == 0 && header.sh_type == SHT_PROGBITS) {
      total += header.sh_size;
    }
  }
  return total;
}

// Adds lines and inlined functions to the frames of the addresses in one compilation unit.
class UnitReader {
 public:
  UnitReader(Dwarf_Die unit, std::span<const uint64_t> addresses,
             std::vector<std::vector<SourceFrame>>& frames)
      : unit_(unit), addresses_(addresses), frames_(frames) {}

  void read() {
    const std::vector<size_t> indexes = indexes_in(unit_);
    if (indexes.empty()) return;
    read_children(unit_, 0);
    for (const size_t index : indexes) {
      Dwarf_Line* const row = dwarf_getsrc_die(&unit_, addresses_[index]);
      int line = 0;
      if (row != nullptr && dwarf_lineno(row, &line) == 0) {
        place(frames_[index].back(), dwarf_linesrc(row, nullptr, nullptr), line);
      }
    }
  }

 private:
  static constexpr int kMaxNesting = 200;

  static void place(SourceFrame& frame, const char* file, uint64_t line) {
    frame.file = file != nullptr ? file : "";
    frame.line = static_cast<uint32_t>(line);
  }

  static Dwarf_Word number(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
    return value;
  }

  std::vector<size_t> indexes_in(Dwarf_Die& entry) const {
    std::vector<size_t> indexes;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
      if (start == 0) continue;  // the linker discarded that code
      for_addresses_in(addresses_, start, end, [&](size_t index) {
        if (!frames_[index].empty() && frames_[index].back().line == 0) indexes.push_back(index);
      });
    }
    return indexes;
  }

  void read_children(Dwarf_Die& parent, int depth) {
    Dwarf_Die entry;
    if (depth > kMaxNesting || dwarf_child(&parent, &entry) != 0) return;
    do {
      if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine && !add_inlined(entry)) continue;
      read_children(entry, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
  }

  // Gives whether any address lies in it.
  bool add_inlined(Dwarf_Die& entry) {
    const std::vector<size_t> indexes = indexes_in(entry);
    if (indexes.empty()) return false;
    Dwarf_Attribute attribute;
    const char* name =
        dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute));
    if (name == nullptr) name = dwarf_diename(&entry);
    if (name == nullptr) return true;
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit_, &files, nullptr);
    const char* const file = dwarf_filesrc(files, number(entry, DW_AT_call_file), nullptr, nullptr);
    for (const size_t index : indexes) {
      place(frames_[index].back(), file, number(entry, DW_AT_call_line));
      frames_[index].push_back({name});
    }
    return true;
  }

  Dwarf_Die unit_;
  std::span<const uint64_t> addresses_;
  std::vector<std::vector<SourceFrame>>& frames_;
};

void add_source_lines(Elf* elf, std::span<const uint64_t> addresses,
                      std::vector<std::vector<SourceFrame>>& frames) {
  if (debug_bytes(elf) > kMaxDebugBytes) return;
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      dwarf_begin_elf(elf, DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf &&
         dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    UnitReader(entry, addresses, frames).read();
  }
}

}  // namespace

std::vector<format::host::Symbol> resolve_symbols(int descriptor, uint32_t module,
                                                  const std::vector<uint64_t>& addresses) {
  const OpenElf elf = open_elf(descriptor);
  if (!elf) return {};
  std::vector<std::string> names(addresses.size());
  name_by_symbol_tables(elf.get(), addresses, names);
  const Descriptor debug_file = open_debug_file(elf.get());
  if (const OpenElf debug = open_elf(debug_file.get())) {
    name_by_symbol_tables(debug.get(), addresses, names);
  }
  std::vector<std::vector<SourceFrame>> frames(addresses.size());
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) frames[i].push_back({std::move(names[i])});
  }
  add_source_lines(elf.get(), addresses, frames);

  std::vector<format::host::Symbol> symbols;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (!frames[i].empty()) symbols.push_back({{module, addresses[i]}, std::move(frames[i])});
  }
  return symbols;
}

}  // namespace warpglass::host
