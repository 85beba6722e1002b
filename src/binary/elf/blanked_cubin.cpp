#include "binary/elf/blanked_cubin.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "binary/elf/elf_file.h"

namespace warpglass::binary {
namespace {

// From sm_100 on, a cubin has a second set of sections, whose names start with ".nv.merc".
bool is_about_ptx(std::string_view section) {
  return section.starts_with(".nv_debug") || section.starts_with(".nv.merc.nv_debug");
}

// The last five are what nvdisasm wants.
bool holds_names_or_lines(std::string_view section) {
  constexpr std::array kPrefixes{".shstrtab",  ".strtab",       ".symtab",       ".rel",
                                 ".nv.info",   ".nv.callgraph", ".nv.prototype", ".nv.rel.action",
                                 ".nv.compat", ".note.nv.cu"};
  return section == ".debug_line" || section == ".debug_str" ||
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return section.starts_with(prefix); });
}

}  // namespace

Bytes without_ptx_text(Bytes cubin) {
  try {
    const ElfFile elf(cubin);
    for (uint32_t number = 0; number < elf.section_count(); ++number) {
      const Section& section = elf.section(number);
      if (!is_about_ptx(section.name) || section.data.empty()) continue;
      std::fill_n(&cubin[section.header.sh_offset], section.data.size(), 0);
    }
    return cubin;
  } catch (const Error&) {
    return Bytes(cubin.size());
  }
}

Bytes only_names_and_lines(ByteView cubin, const std::set<uint32_t>& code_sections) {
  Bytes kept(cubin.size());
  const auto keep = [&](uint64_t offset, uint64_t size) {
    if (size != 0) std::ranges::copy(slice(cubin, offset, size), kept.data() + offset);
  };
  try {
    const ElfFile elf(cubin);
    const Elf64_Ehdr& header = elf.header();
    keep(0, sizeof header);
    keep(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    keep(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    for (uint32_t number = 0; number < elf.section_count(); ++number) {
      const Section& section = elf.section(number);
      if (!code_sections.contains(number) && !holds_names_or_lines(section.name)) continue;
      keep(section.header.sh_offset, section.data.size());
    }
  } catch (const Error&) {
    // Nothing has been kept yet: ElfFile checks all these bounds.
  }
  return kept;
}

}  // namespace warpglass::binary
