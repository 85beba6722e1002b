#include "binary/elf/cubin.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"

namespace warpglass::binary {
namespace {

constexpr uint16_t kCudaMachine = 190;
constexpr uint32_t kInfoSection = SHT_LOPROC;
constexpr uint64_t kPortableCodeFlag = 0x10000000;
constexpr uint32_t kUnknownStackSize = UINT32_MAX;  // of recursive code

// Attributes that name instructions, which the driver may look at or change.
struct InstructionList {
  uint8_t attribute;
  uint8_t words_each;  // the first is the offset
};
constexpr std::array<InstructionList, 12> kInstructionLists{{
    {0x1c, 1},  // exits
    {0x1d, 1},  // reads of the block's index
    {0x25, 1},  // loads with a cache modifier
    {0x27, 1},  // atomics of system scope
    {0x28, 1},  // cooperative groups
    {0x2d, 1},  // emulated atomics on halves
    {0x2e, 2},  // the same, with a register
    {0x31, 1},  // warp-wide instructions
    {0x39, 4},  // mbarriers
    {0x44, 2},  // loads with unused bytes
    {0x46, 1},  // calls of the driver
    {0x47, 1},  // fences of system scope
}};

auto values_of(const std::multimap<uint32_t, uint32_t>& map, uint32_t key) {
  std::vector<uint32_t> values;
  for (auto [at, end] = map.equal_range(key); at != end; ++at) values.push_back(at->second);
  return values;
}

size_t relocation_size(const Section& table) {
  return table.header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
}

Relocation relocation_at(const Section& table, size_t at, size_t symbol_count) {
  Elf64_Rela entry{};
  const ByteView stored = slice(table.data, at, relocation_size(table));
  std::memcpy(&entry, stored.data(), stored.size());
  const auto symbol = static_cast<uint32_t>(ELF64_R_SYM(entry.r_info));
  if (symbol >= symbol_count) fail("it is damaged (it has no symbol {})", symbol);
  return {entry.r_offset, symbol, entry.r_addend,
          static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info))};
}

struct AttributeHeader {
  uint8_t format;
  Attribute attribute;
  uint16_t size_or_value;

  [[nodiscard]] bool has_words() const { return format == 4; }
};

// Calls `visit` with the header of each such attribute, and the offset that follows it.
template <typename Visit>
void find_attribute_headers(ByteView info, Attribute attribute, Visit visit) {
  for (size_t at = 0; at < info.size();) {
    const auto header = load<AttributeHeader>(info, at);
    at += sizeof header;
    if (header.attribute == attribute) visit(header, at);
    if (header.has_words()) at += header.size_or_value;
  }
}

// Calls `visit` with the offset and the words of each such attribute.
template <typename Visit>
void find_attribute(ByteView info, Attribute attribute, Visit visit) {
  find_attribute_headers(info, attribute, [&](AttributeHeader header, size_t at) {
    if (!header.has_words()) return;
    std::vector<uint32_t> words(header.size_or_value / 4);
    for (size_t i = 0; i < words.size(); ++i) words[i] = load<uint32_t>(info, at + 4 * i);
    visit(at, words);
  });
}

}  // namespace

uint32_t cubin_architecture(ByteView bytes) {
  if (!is_elf(bytes)) fail("it is not a cubin (no ELF file)");
  const auto header = load<Elf64_Ehdr>(bytes, 0);
  if (header.e_machine != kCudaMachine) {
    fail("it is not a cubin, but an ELF file of host code.\n  {}",
         "`cuobjdump -xelf all FILE` extracts the cubins of a program.");
  }
  const unsigned version = header.e_ident[EI_ABIVERSION];
  if (version > 8) fail("it has cubin version {}, which is newer than this Warpglass", version);
  return (version == 8 ? header.e_flags >> 8 : header.e_flags) & 0xff;
}

Cubin::Cubin(ByteView bytes)
    : sm_(cubin_architecture(bytes)), elf_(bytes), symbol_table_(elf_.find_section(".symtab")) {
  const Section& table = elf_.section(symbol_table_);
  if (table.header.sh_type != SHT_SYMTAB) fail("it has no symbol table");
  for (const Elf64_Sym& entry : table.entries<Elf64_Sym>()) {
    symbols_.push_back({string_at(elf_.section(table.header.sh_link), entry.st_name), entry});
    if (symbols_.back().is_function()) {
      function_symbols_.emplace(entry.st_shndx, symbols_.size() - 1);
    }
  }
  for (uint32_t i = 0; i < elf_.section_count(); ++i) {
    const Elf64_Shdr& header = elf_.section(i).header;
    if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA) {
      relocation_sections_.emplace(header.sh_info, i);
    }
    if (header.sh_type == kInfoSection) info_sections_.emplace(header.sh_info, i);
  }
}

std::vector<const Symbol*> Cubin::variables() const {
  std::vector<const Symbol*> variables;
  for (const Symbol& symbol : symbols_) {
    if (symbol.is_function() || !symbol.is_defined() || symbol.entry.st_size == 0 ||
        ELF64_ST_TYPE(symbol.entry.st_info) == STT_SECTION || symbol.name.starts_with("$str")) {
      continue;
    }
    const std::string& home = elf_.section(symbol.entry.st_shndx).name;
    if (home.starts_with(".nv.global") || home == ".nv.constant3") variables.push_back(&symbol);
  }
  return variables;
}

std::vector<Relocation> Cubin::relocations(uint32_t section) const {
  std::vector<Relocation> result;
  for (const uint32_t index : values_of(relocation_sections_, section)) {
    const Section& table = elf_.section(index);
    for (size_t at = 0; at < table.data.size(); at += relocation_size(table)) {
      result.push_back(relocation_at(table, at, symbols_.size()));
    }
  }
  return result;
}

void Cubin::edit_addends(uint32_t section, const std::function<void(Relocation&)>& visit) {
  for (const uint32_t index : values_of(relocation_sections_, section)) {
    Section& table = elf_.section(index);
    if (table.header.sh_type != SHT_RELA) continue;
    for (size_t at = 0; at < table.data.size(); at += sizeof(Elf64_Rela)) {
      Relocation relocation = relocation_at(table, at, symbols_.size());
      visit(relocation);
      store(table.data, at + offsetof(Elf64_Rela, r_addend), relocation.addend);
    }
  }
}

void Cubin::move_instructions(uint32_t section, const std::map<uint32_t, uint32_t>& new_offsets) {
  for (const uint32_t index : values_of(relocation_sections_, section)) {
    Section& table = elf_.section(index);
    for (size_t at = 0; at < table.data.size(); at += relocation_size(table)) {
      const auto found = new_offsets.find(load<uint32_t>(table.data, at));
      if (found != new_offsets.end()) store(table.data, at, found->second);
    }
  }
  const auto follow = [&](uint32_t& offset) {
    if (const auto found = new_offsets.find(offset); found != new_offsets.end()) {
      offset = found->second;
    }
  };
  for (const InstructionList list : kInstructionLists) {
    edit_attribute(section, static_cast<Attribute>(list.attribute), [&](auto& words) {
      for (size_t i = 0; i < words.size(); i += list.words_each) follow(words[i]);
    });
  }
  edit_attribute(section, Attribute::kJumpTables, [&](std::vector<uint32_t>& words) {
    for (size_t i = 0; i + 2 < words.size(); i += size_t{3} + words[i + 2]) follow(words[i]);
  });
}

std::map<uint32_t, std::vector<uint32_t>> Cubin::jump_tables(uint32_t section) const {
  std::map<uint32_t, std::vector<uint32_t>> tables;
  const std::vector<uint32_t> words = attribute_words(section, Attribute::kJumpTables);
  for (std::span rest(words); rest.size() >= 3 && rest[2] <= rest.size() - 3;) {
    const auto targets = rest.subspan(3, rest[2]);
    tables[rest[0]].assign(targets.begin(), targets.end());
    rest = rest.subspan(3 + targets.size());
  }
  return tables;
}

void Cubin::add_relocation(uint32_t section, uint32_t offset, uint32_t type, uint32_t symbol,
                           int64_t addend) {
  uint32_t table = 0;
  for (const uint32_t index : values_of(relocation_sections_, section)) {
    if (elf_.section(index).header.sh_type == SHT_RELA) table = index;
  }
  if (table == 0) {
    table =
        elf_.add_section(".rela" + elf_.section(section).name, {.sh_type = SHT_RELA,
                                                                .sh_flags = SHF_INFO_LINK,
                                                                .sh_link = symbol_table_,
                                                                .sh_info = section,
                                                                .sh_addralign = 8,
                                                                .sh_entsize = sizeof(Elf64_Rela)});
    relocation_sections_.emplace(section, table);
  }
  append(elf_.section(table).data, Elf64_Rela{offset, ELF64_R_INFO(symbol, type), addend});
}

uint32_t Cubin::info_section(uint32_t code_section) const {
  const auto found = info_sections_.find(code_section);
  return found == info_sections_.end() ? 0 : found->second;
}

void Cubin::edit_attribute(uint32_t section, Attribute attribute,
                           const std::function<void(std::vector<uint32_t>&)>& visit) {
  Bytes& info = elf_.section(info_section(section)).data;
  find_attribute(info, attribute, [&](size_t at, std::vector<uint32_t>& words) {
    visit(words);
    for (size_t i = 0; i < words.size(); ++i) store(info, at + 4 * i, words[i]);
  });
}

std::vector<uint32_t> Cubin::attribute_words(uint32_t section, Attribute attribute) const {
  std::vector<uint32_t> all;
  find_attribute(elf_.section(info_section(section)).data, attribute,
                 [&](size_t, const std::vector<uint32_t>& words) {
                   all.insert(all.end(), words.begin(), words.end());
                 });
  return all;
}

uint32_t Cubin::attribute_value(uint32_t section, Attribute attribute) const {
  uint32_t value = 0;
  find_attribute_headers(elf_.section(info_section(section)).data, attribute,
                         [&](AttributeHeader header, size_t) {
                           if (!header.has_words()) value = header.size_or_value;
                         });
  return value;
}

uint32_t Cubin::add_variable(const std::string& name, uint64_t bytes) {
  const uint64_t size = round_up(bytes, 8);
  const uint32_t home = elf_.add_zeroed_data(".nv.global", size);
  return add_object(name, home, elf_.section(home).header.sh_size - size, size);
}

std::optional<uint32_t> Cubin::add_constant_word(const std::string& name) {
  constexpr uint64_t kBankBytes = 1 << 16;
  const std::string bank = fmt::format(".nv.constant{}", kModuleBank);
  uint32_t home = elf_.find_section(bank);
  if (home == 0) home = elf_.add_read_only_section(bank);
  Section& constants = elf_.section(home);
  const uint64_t offset = round_up(constants.data.size(), sizeof(uint32_t));
  if (constants.header.sh_type != SHT_PROGBITS || offset >= kBankBytes) return std::nullopt;
  constants.data.resize(offset + sizeof(uint32_t));
  add_object(name, home, offset, sizeof(uint32_t));
  return offset;
}

uint32_t Cubin::add_object(const std::string& name, uint32_t home, uint64_t offset, uint64_t size) {
  Section& table = elf_.section(symbol_table_);
  const Elf64_Sym entry{.st_name = add_string(elf_.section(table.header.sh_link), name),
                        .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                        .st_shndx = static_cast<uint16_t>(home),
                        .st_value = offset,
                        .st_size = size};
  append(table.data, entry);
  symbols_.push_back({name, entry});
  return static_cast<uint32_t>(symbols_.size() - 1);
}

void Cubin::append_code(uint32_t section, ByteView code) {
  Bytes& data = elf_.section(section).data;
  for (const uint32_t index : values_of(function_symbols_, section)) {
    Elf64_Sym& entry = symbols_[index].entry;
    if (entry.st_value + entry.st_size != data.size()) continue;
    entry.st_size += code.size();
    store(elf_.section(symbol_table_).data, index * sizeof entry, entry);
  }
  append_bytes(data, code);
}

void Cubin::require_registers(uint32_t count) {
  require_registers([count](uint32_t) { return count; });
}

void Cubin::require_registers(const std::function<uint32_t(uint32_t section)>& count_for) {
  edit_attribute(0, Attribute::kRegisterCount, [&](std::vector<uint32_t>& words) {
    if (words.size() != 2 || words[0] >= symbols_.size()) return;
    words[1] = std::max(words[1], count_for(symbols_[words[0]].entry.st_shndx));
  });
  // Older cubins repeat the count in the top byte of each code section's sh_info.
  for (uint32_t i = 0; i < elf_.section_count(); ++i) {
    Elf64_Shdr& header = elf_.section(i).header;
    const uint32_t stated = header.sh_info >> 24;
    if ((header.sh_flags & SHF_EXECINSTR) == 0 || stated == 0) continue;
    header.sh_info += (std::max(count_for(i), stated) - stated) << 24;
  }
}

void Cubin::add_stack(uint32_t bytes) {
  for (const Attribute attribute : {Attribute::kMinStackSize, Attribute::kMaxStackSize}) {
    edit_attribute(0, attribute, [&](std::vector<uint32_t>& words) {
      if (words.size() == 2 && words[1] != kUnknownStackSize) words[1] += bytes;
    });
  }
}

void Cubin::remove_portable_code() {
  for (uint32_t i = 0; i < elf_.section_count(); ++i) {
    if ((elf_.section(i).header.sh_flags & kPortableCodeFlag) != 0) elf_.remove_section(i);
  }
}

}  // namespace warpglass::binary
