#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/elf/elf_file.h"

// The toolkit's disassembler is the only source of SASS text.
namespace warpglass::binary {

// On PATH, beside nvcc, under $CUDA_HOME or $CUDA_PATH, or in /usr/local/cuda.
std::optional<std::filesystem::path> find_nvdisasm();

struct Disassembled {
  std::string sass;  // branch targets are offsets in the section
  std::optional<uint32_t> live_registers;
};

// Each instruction in order, by the name of its section.
using Disassembly = std::map<std::string, std::vector<Disassembled>>;

// What nvdisasm calls each section. Linked code may have several of one name, which it numbers.
std::vector<std::string> disassembly_names(const ElfFile& cubin);

// Only the sections that hold the symbols of these numbers. Throws Error if nvdisasm fails.
Disassembly disassemble(const std::filesystem::path& nvdisasm, ByteView cubin,
                        const std::vector<uint32_t>& symbols, bool with_live_registers = true);

// Passes over what it does not understand.
Disassembly parse_disassembly(std::string_view text);

}  // namespace warpglass::binary
