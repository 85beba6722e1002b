#include "binary/elf/elf_file.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace warpglass::binary {
namespace {

constexpr uint64_t kLargestAlignment = 4096;
constexpr uint64_t kAfterAllOthers = UINT64_MAX;

bool takes_room(const Elf64_Shdr& header) {
  // In unlinked cubins, zero-filled global, local and shared memory have types of their own.
  const uint32_t kind = header.sh_type - SHT_LOPROC;
  const bool zero_filled = kind == 0x07 || kind == 0x09 || kind == 0x0a || kind == 0x15;
  return header.sh_type != SHT_NULL && header.sh_type != SHT_NOBITS && !zero_filled;
}

// Makes a segment cover the same sections in the new layout as in the old one.
void follow_sections(Elf64_Phdr& segment, const std::vector<Section>& before,
                     const std::vector<Elf64_Shdr>& after) {
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  for (size_t i = 1; i < before.size(); ++i) {
    const Elf64_Shdr& old = before[i].header;
    if ((old.sh_flags & SHF_ALLOC) == 0 || old.sh_offset < segment.p_offset) continue;
    const uint64_t position = old.sh_offset - segment.p_offset;
    const bool inside = segment.p_filesz > 0 ? takes_room(old) && position < segment.p_filesz
                                             : !takes_room(old) && position == 0;
    if (!inside) continue;
    begin = std::min(begin, after[i].sh_offset);
    end = std::max(end, after[i].sh_offset + before[i].data.size());
  }
  if (begin == UINT64_MAX) begin = end;
  const uint64_t size = segment.p_filesz > 0 ? end - begin : 0;
  segment.p_memsz += size - segment.p_filesz;
  segment.p_filesz = size;
  segment.p_offset = begin;
}

}  // namespace

bool is_elf(ByteView bytes) {
  return bytes.size() >= SELFMAG && std::memcmp(bytes.data(), ELFMAG, SELFMAG) == 0;
}

size_t elf_size(const uint8_t* image) {
  const ByteView unbounded(image, PTRDIFF_MAX);
  const auto header = load<Elf64_Ehdr>(unbounded, 0);
  uint64_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                           header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = load<Elf64_Shdr>(unbounded, header.e_shoff + i * sizeof(Elf64_Shdr));
    if (takes_room(section)) size = std::max(size, section.sh_offset + section.sh_size);
  }
  return std::max(size, sizeof header);
}

std::string string_at(const Section& table, uint64_t offset) {
  const auto begin = table.data.begin() + static_cast<int64_t>(std::min(offset, table.data.size()));
  const auto end = std::find(begin, table.data.end(), 0);
  if (end == table.data.end()) fail("it is damaged (a name lies outside its table)");
  return {begin, end};
}

uint32_t add_string(Section& table, std::string_view text) {
  const auto offset = static_cast<uint32_t>(table.data.size());
  append_bytes(table.data, view_of(text));
  table.data.push_back(0);
  return offset;
}

ElfFile::ElfFile(ByteView bytes) : header_(load<Elf64_Ehdr>(bytes, 0)) {
  if (!is_elf(bytes) || header_.e_ident[EI_CLASS] != ELFCLASS64) fail("it is no 64-bit ELF file");
  if (header_.e_shnum == 0) fail("it has no sections, or more than {}", SHN_LORESERVE);
  const ByteView table = slice(bytes, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
  uint64_t total = 0;
  for (size_t i = 0; i < header_.e_shnum; ++i) {
    Section section{load<Elf64_Shdr>(table, i * sizeof(Elf64_Shdr))};
    if (section.header.sh_addralign > kLargestAlignment) fail("it is damaged (an alignment)");
    if (takes_room(section.header)) {
      append_bytes(section.data, slice(bytes, section.header.sh_offset, section.header.sh_size));
    }
    total += section.data.size();
    if (total > 2 * bytes.size()) fail("it is damaged (its sections overlap)");
    sections_.push_back(std::move(section));
  }
  for (Section& each : sections_) {
    each.name = string_at(section(header_.e_shstrndx), each.header.sh_name);
  }
  for (size_t i = 0; i < header_.e_phnum; ++i) {
    segments_.push_back(load<Elf64_Phdr>(bytes, header_.e_phoff + i * sizeof(Elf64_Phdr)));
  }
}

const Section& ElfFile::section(uint64_t index) const {
  if (index >= sections_.size()) fail("it is damaged (it has no section {})", index);
  return sections_[index];
}

Section& ElfFile::section(uint64_t index) {
  return const_cast<Section&>(std::as_const(*this).section(index));
}

uint32_t ElfFile::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? 0 : static_cast<uint32_t>(found - sections_.begin());
}

uint32_t ElfFile::add_section(const std::string& name, Elf64_Shdr header) {
  if (sections_.size() + 1 >= SHN_LORESERVE) fail("it would have over {} sections", SHN_LORESERVE);
  header.sh_name = add_string(section(header_.e_shstrndx), name);
  header.sh_offset = kAfterAllOthers;
  sections_.push_back({header, name});
  return section_count() - 1;
}

void ElfFile::remove_section(uint32_t index) { section(index) = {}; }

uint32_t ElfFile::add_zeroed_data(const std::string& name, uint64_t bytes) {
  constexpr uint64_t kAlignment = 8;
  auto segment = std::ranges::find(segments_, PF_R | PF_W, &Elf64_Phdr::p_flags);
  if (segment == segments_.end()) {
    segment = segments_.insert(segments_.end(), {.p_type = PT_LOAD,
                                                 .p_flags = PF_R | PF_W,
                                                 .p_offset = kAfterAllOthers,
                                                 .p_align = kAlignment});
  }
  uint32_t index = find_section(name);
  if (index == 0) {
    index = add_section(name, {.sh_type = SHT_NOBITS, .sh_flags = SHF_ALLOC | SHF_WRITE});
    section(index).header.sh_offset = segment->p_offset + segment->p_filesz;
  }
  Elf64_Shdr& header = section(index).header;
  if (takes_room(header)) fail("its section {} is not zero-filled", name);
  header.sh_addralign = std::max(header.sh_addralign, kAlignment);
  header.sh_size = round_up(header.sh_size, kAlignment) + bytes;
  segment->p_memsz = round_up(segment->p_memsz, kAlignment) + kAlignment + bytes;
  return index;
}

uint32_t ElfFile::add_read_only_section(const std::string& name) {
  constexpr uint64_t kAlignment = 8;
  // serialize() gives it its size.
  segments_.push_back({.p_type = PT_LOAD,
                       .p_flags = PF_R,
                       .p_offset = kAfterAllOthers,
                       .p_filesz = 1,
                       .p_memsz = 1,
                       .p_align = kAlignment});
  return add_section(name,
                     {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = kAlignment});
}

Bytes ElfFile::serialize() const {
  std::vector<size_t> order(sections_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    return std::pair(sections_[i].header.sh_offset, takes_room(sections_[i].header));
  });
  Bytes bytes(sizeof header_);
  std::vector<Elf64_Shdr> headers(sections_.size());
  for (const size_t i : order) {
    Elf64_Shdr& header = headers[i] = sections_[i].header;
    if (header.sh_type == SHT_NULL) continue;
    if (takes_room(header)) {
      bytes.resize(round_up(bytes.size(), std::max<uint64_t>(header.sh_addralign, 1)));
      header.sh_size = sections_[i].data.size();
    }
    header.sh_offset = bytes.size();
    append_bytes(bytes, sections_[i].data);
  }

  Elf64_Ehdr header = header_;
  bytes.resize(round_up(bytes.size(), 8));
  header.e_shoff = bytes.size();
  header.e_shnum = static_cast<uint16_t>(headers.size());
  for (const Elf64_Shdr& each : headers) append(bytes, each);
  header.e_phoff = bytes.size();
  header.e_phnum = static_cast<uint16_t>(segments_.size());
  header.e_phentsize = sizeof(Elf64_Phdr);
  for (Elf64_Phdr segment : segments_) {
    if (segment.p_offset == header_.e_phoff) {
      segment.p_offset = header.e_phoff;
      segment.p_filesz = segment.p_memsz = segments_.size() * sizeof segment;
    } else {
      follow_sections(segment, sections_, headers);
    }
    append(bytes, segment);
  }
  store(bytes, 0, header);
  return bytes;
}

}  // namespace warpglass::binary
