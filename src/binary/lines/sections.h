#pragma once

#include <elf.h>

#include "binary/lines/inlined_names.h"

namespace warpglass::binary {

// Those of an ELF file, which it does not copy. All its functions throw Error for a damaged one.
class Sections {
 public:
  explicit Sections(ByteView file) : file_(file), header_(load<Elf64_Ehdr>(file, 0)) {}

  [[nodiscard]] uint32_t count() const { return header_.e_shnum; }

  [[nodiscard]] Elf64_Shdr at(uint64_t index) const {
    return load<Elf64_Shdr>(file_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }

  [[nodiscard]] ByteView contents(const Elf64_Shdr& section) const {
    return slice(file_, section.sh_offset, section.sh_size);
  }

  // The number of the section of that name, or 0.
  [[nodiscard]] uint32_t find(std::string_view name) const {
    const ByteView names = contents(at(header_.e_shstrndx));
    for (uint32_t index = 1; index < count(); ++index) {
      if (text_at(names, at(index).sh_name) == name) return index;
    }
    return 0;
  }

 private:
  ByteView file_;
  Elf64_Ehdr header_;
};

}  // namespace warpglass::binary
