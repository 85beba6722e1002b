#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/elf/elf_file.h"

namespace warpglass::binary {

struct Symbol {
  std::string name;
  Elf64_Sym entry;

  [[nodiscard]] bool is_function() const { return ELF64_ST_TYPE(entry.st_info) == STT_FUNC; }
  [[nodiscard]] bool is_kernel() const { return is_function() && (entry.st_other & 0x10) != 0; }
  [[nodiscard]] bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
};

struct Relocation {
  uint64_t offset;
  uint32_t symbol;
  int64_t addend;
  uint32_t type;
};

constexpr uint32_t kAddressRelocation = 2;  // R_CUDA_64
// Relocation types that write half of an address into an instruction's 32-bit constant.
constexpr uint32_t kAddressLowRelocation = 0x38;
constexpr uint32_t kAddressHighRelocation = 0x39;

// The constant bank of a module's __constant__ variables. Bank 0 is the launch's.
constexpr uint32_t kModuleBank = 3;

// Facts for the driver, in the .nv.info sections.
enum class Attribute : uint8_t {
  kMaxThreads = 0x05,       // x, y, z
  kRequiredThreads = 0x10,  // x, y, z
  kFrameSize = 0x11,        // symbol, bytes
  kMinStackSize = 0x12,     // symbol, bytes
  kExitOffsets = 0x1c,      // offsets
  kMaxStackSize = 0x23,     // symbol, bytes
  kRegisterCount = 0x2f,    // symbol, registers
  kJumpTables = 0x34,       // for each: an offset, flags, a count, and so many targets
  kSyscallOffsets = 0x46,   // offsets
  kBarrierCount = 0x4c,     // a value, and no words
  kAnnotations = 0x55,      // pairs of a kind and an offset
};

// The architecture of a cubin: 90 for sm_90 and sm_90a. Throws Error if it is no cubin.
uint32_t cubin_architecture(ByteView bytes);

// An ELF file of GPU code, with the tables that CUDA adds to it.
class Cubin {
 public:
  explicit Cubin(ByteView bytes);

  ElfFile& elf() { return elf_; }
  [[nodiscard]] const ElfFile& elf() const { return elf_; }
  [[nodiscard]] uint32_t sm() const { return sm_; }
  [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }

  // The module's __device__, __managed__ and __constant__ variables, without string literals.
  [[nodiscard]] std::vector<const Symbol*> variables() const;
  [[nodiscard]] std::vector<Relocation> relocations(uint32_t section) const;
  // Tells the relocations and attributes that name instructions where those stand now.
  void move_instructions(uint32_t section, const std::map<uint32_t, uint32_t>& new_offsets);
  // Calls `visit` with each of a section's relocations that can have an addend, and stores that.
  void edit_addends(uint32_t section, const std::function<void(Relocation&)>& visit);
  void add_relocation(uint32_t section, uint32_t offset, uint32_t type, uint32_t symbol,
                      int64_t addend = 0);

  // Calls `visit` with the words of each such attribute of a code section, or of the whole file
  // for section 0, and stores what it changes.
  void edit_attribute(uint32_t section, Attribute attribute,
                      const std::function<void(std::vector<uint32_t>&)>& visit);
  [[nodiscard]] std::vector<uint32_t> attribute_words(uint32_t section, Attribute attribute) const;
  // Of an attribute that is too small to have words; 0 if there is none.
  [[nodiscard]] uint32_t attribute_value(uint32_t section, Attribute attribute) const;
  // The targets of a section's indirect branches, by their offsets.
  [[nodiscard]] std::map<uint32_t, std::vector<uint32_t>> jump_tables(uint32_t section) const;

  // Adds a zeroed __device__ variable and returns its symbol's number.
  uint32_t add_variable(const std::string& name, uint64_t bytes = 8);
  // Adds a __constant__ word of 0 and returns its offset in kModuleBank, unless that is full.
  std::optional<uint32_t> add_constant_word(const std::string& name);
  // Appends code to a section, and to the symbols that reach to its end.
  void append_code(uint32_t section, ByteView code);
  // Raises the register count of each function to what `count_for` gives for its section.
  void require_registers(const std::function<uint32_t(uint32_t section)>& count_for);
  void require_registers(uint32_t count);
  void add_stack(uint32_t bytes);
  // From sm_100 on, a cubin holds a second, portable form of its code, from which the driver may
  // make machine code again. That code would have no probes.
  void remove_portable_code();

 private:
  [[nodiscard]] uint32_t info_section(uint32_t code_section) const;
  uint32_t add_object(const std::string& name, uint32_t home, uint64_t offset, uint64_t size);

  uint32_t sm_;
  ElfFile elf_;
  uint32_t symbol_table_;
  std::vector<Symbol> symbols_;
  // Each by the number of the section that it describes.
  std::multimap<uint32_t, uint32_t> relocation_sections_;
  std::multimap<uint32_t, uint32_t> function_symbols_;
  std::map<uint32_t, uint32_t> info_sections_;
};

}  // namespace warpglass::binary
