#pragma once

#include <elf.h>

#include <string>
#include <vector>

#include "base/bytes.h"

namespace warpglass::binary {

struct Section {
  Elf64_Shdr header;
  std::string name;
  Bytes data;  // empty where the section takes no room in the file

  template <typename T>
  [[nodiscard]] std::vector<T> entries() const {
    std::vector<T> result(data.size() / sizeof(T));
    if (!result.empty()) std::memcpy(result.data(), data.data(), result.size() * sizeof(T));
    return result;
  }
};

// A 64-bit ELF file whose sections may grow, and to which sections may be added. Sections keep
// their numbers and their order. libelf is not used here, because it leaves CUDA's segments, which
// all have address 0, to the caller, and they are most of the work.
class ElfFile {
 public:
  // Throws Error for a file that is cut off or damaged.
  explicit ElfFile(ByteView bytes);

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] uint32_t section_count() const { return static_cast<uint32_t>(sections_.size()); }
  Section& section(uint64_t index);
  [[nodiscard]] const Section& section(uint64_t index) const;
  // The number of the first section of that name, or 0.
  [[nodiscard]] uint32_t find_section(std::string_view name) const;

  uint32_t add_section(const std::string& name, Elf64_Shdr header);
  // Leaves an inactive section in its place, so that the others keep their numbers.
  void remove_section(uint32_t index);
  // Adds zero-filled bytes to the named writable section, making it if needed. Returns the
  // section's number; the new bytes are its last.
  uint32_t add_zeroed_data(const std::string& name, uint64_t bytes);
  // An empty one, in a segment of its own.
  uint32_t add_read_only_section(const std::string& name);

  [[nodiscard]] Bytes serialize() const;

 private:
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
  std::vector<Elf64_Phdr> segments_;
};

bool is_elf(ByteView bytes);

// The size of an image that is known only by its address. It trusts the image, as the driver does.
size_t elf_size(const uint8_t* image);

// The NUL-terminated string at `offset` in a string table.
std::string string_at(const Section& table, uint64_t offset);
// Returns the offset of the added string.
uint32_t add_string(Section& table, std::string_view text);

}  // namespace warpglass::binary
