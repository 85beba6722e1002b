#include "instrument/experiments/versions.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "binary/elf/functions.h"
#include "instrument/experiments/removal.h"
#include "instrument/experiments/selections.h"
#include "instrument/experiments/slice.h"

namespace warpglass::instrument::limiter {
namespace {

using binary::kInstructionBytes;

constexpr std::string_view kArgumentBank = "c[0x0][";
constexpr std::string_view kVariableBank = "c[0x3][";
constexpr uint32_t kPointerBytes = 8;

struct ArgumentSpace {
  uint32_t offset = 0;  // in constant bank 0
  uint32_t size = 0;
};

ArgumentSpace argument_space(const binary::Cubin& cubin, uint32_t section) {
  constexpr auto kParameterBank = static_cast<binary::Attribute>(0x0a);  // symbol, size and offset
  const std::vector<uint32_t> words = cubin.attribute_words(section, kParameterBank);
  if (words.size() < 2) return {};
  return {words[1] & 0xFFFF, words[1] >> 16};
}

void note_arguments_read(const binary::Operation& operation, ArgumentSpace space,
                         std::set<uint32_t>& words) {
  const size_t at = operation.sass.find(kArgumentBank);
  if (at == std::string::npos) return;
  const char* const index = operation.sass.c_str() + at + kArgumentBank.size();
  if (std::string_view(index).starts_with("RZ]")) return;
  const bool is_fixed = *index == '0';
  const bool is_wide = operation.opcode().ends_with(".128");
  const uint64_t first = is_fixed ? std::strtoul(index, nullptr, 16) : 0;
  const uint64_t end = is_fixed ? first + (is_wide ? 16 : 4) : UINT64_MAX;
  for (uint32_t word = 0; word + kPointerBytes <= space.size; word += kPointerBytes) {
    if (space.offset + word < end && first < space.offset + word + kPointerBytes)
      words.insert(word);
  }
}

void note_writes(const KernelCode& code, ArgumentSpace space, Versions& versions) {
  Slice addresses(code);
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (!code[i].reachable || !writes_global_memory(code[i].operation)) continue;
    versions.writes_memory = true;
    addresses.add(i, steering_registers(code[i].operation));
  }
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (!addresses.members()[i]) continue;
    note_arguments_read(code[i].operation, space, versions.written_through);
    if (code[i].operation.sass.find(kVariableBank) != std::string::npos) {
      versions.writes_through_constants = true;
    }
  }
}

std::vector<std::string> constants_read(const binary::Cubin& cubin, const KernelCode& code) {
  std::vector<std::string> names;
  const auto reads_variable = [](const Node& node) {
    return node.operation.sass.find(kVariableBank) != std::string::npos;
  };
  if (std::ranges::none_of(code, reads_variable)) return names;
  const uint32_t section = cubin.elf().find_section(".nv.constant3");
  for (const binary::Symbol& symbol : cubin.symbols()) {
    if (section == 0 || symbol.entry.st_shndx != section || symbol.entry.st_size == 0) continue;
    if (ELF64_ST_TYPE(symbol.entry.st_info) != STT_SECTION) names.push_back(symbol.name);
  }
  return names;
}

Version make_version(binary::Cubin& cubin, uint32_t section, const KernelCode& code,
                     const Selection& kept) {
  const auto instructions = remove_instructions(code, kept, cubin.sm());
  const ByteView bytes = binary::bytes_of(instructions);
  cubin.elf().section(section).data.assign(bytes.begin(), bytes.end());
  return {cubin.elf().serialize(), static_cast<uint32_t>(std::ranges::count(kept, false))};
}

}  // namespace

Versions make_versions(ByteView bytes, const std::string& symbol) {
  binary::Cubin cubin(bytes);
  binary::architecture(cubin.sm());  // throws for one whose encodings are not known
  const binary::FunctionIndex functions(cubin);
  const binary::FunctionRange* const kernel = functions.named(symbol);
  if (kernel == nullptr || kernel->begin != 0) fail("its code is not in its module");
  const uint32_t section = kernel->section;
  if (cubin.elf().section(section).data.size() > uint64_t{kMostInstructions} * kInstructionBytes) {
    fail("it has more than {} instructions", kMostInstructions);
  }
  const binary::ModuleFlow flows = binary::read_flow(bytes, {section});
  if (!flows.contains(section)) fail("nvdisasm cannot follow its control flow");
  KernelCode code = link_code(cubin.elf().section(section).data, flows.at(section));
  for (const binary::Relocation& relocation : cubin.relocations(section)) {
    code.at(relocation.offset / kInstructionBytes).relocated = true;
  }
  require_independence(code, [&](uint32_t index) {
    return fmt::format("{} at {:#x}", code[index].operation.mnemonic(), index * kInstructionBytes);
  });

  Versions versions;
  versions.instructions = std::ranges::count_if(code, &Node::reachable);
  note_writes(code, argument_space(cubin, section), versions);
  versions.constants = constants_read(cubin, code);
  cubin.remove_portable_code();
  const Selection memory = memory_only(code);
  versions.memory_only = make_version(cubin, section, code, memory);
  versions.math_only = make_version(cubin, section, code, math_only(code));
  versions.common = make_version(cubin, section, code, common_part(code, memory));
  return versions;
}

}  // namespace warpglass::instrument::limiter
