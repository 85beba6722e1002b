#include "instrument/probes/probed_cubin.h"

#include <algorithm>

#include "base/error.h"
#include "binary/elf/resources.h"
#include "instrument/patching/safety.h"
#include "instrument/probes/gate.h"
#include "instrument/probes/probe_placer.h"

namespace warpglass::instrument {
namespace {

// The largest offset that a load can name.
constexpr uint64_t kMostTableBytes = 1 << 23;

std::string opcodes_of(const binary::SectionFlow& flow) {
  std::string opcodes;
  for (const binary::Operation& operation : flow.operations) {
    opcodes.append(operation.mnemonic().empty() ? "?" : operation.mnemonic()).push_back(' ');
  }
  return opcodes;
}

// The shared functions come first. None at all if no kernel can be probed.
std::vector<const binary::CodeSection*> sections_to_probe(
    const binary::Architecture& arch, const binary::CodeMap& map,
    const std::function<bool(const std::string&)>& selects_kernel,
    std::vector<SkippedKernel>& skipped) {
  std::vector<const binary::CodeSection*> shared;
  std::vector<const binary::CodeSection*> kernels;
  for (const binary::CodeSection& section : map.sections) {
    const std::string& symbol = map.functions[section.first_function].symbol;
    if (!section.is_kernel) shared.push_back(&section);
    if (!section.is_kernel || !selects_kernel(symbol)) continue;
    const std::string reason = why_entry_is_unsafe(arch, section);
    if (reason.empty()) kernels.push_back(&section);
    if (!reason.empty()) skipped.push_back({symbol, reason});
  }
  if (!kernels.empty()) kernels.insert(kernels.begin(), shared.begin(), shared.end());
  return kernels;
}

}  // namespace

ProbedCubin add_user_probes(ByteView bytes, std::span<const ProbeFile> files,
                            const std::function<bool(const std::string&)>& selects_kernel) {
  const binary::Cubin original(bytes);
  if (original.elf().header().e_type != ET_EXEC) fail("it is not linked yet");
  const binary::CodeMap map = map_code(original);
  ProbedCubin result{.shared = {.files = std::vector<FileSites>(files.size())}};
  const auto sections =
      sections_to_probe(binary::architecture(original.sm()), map, selects_kernel, result.skipped);
  if (sections.empty()) return result;

  std::vector<uint32_t> indices;
  uint32_t slot_bytes = kFirstTableOffset;
  uint64_t slots = 1;
  for (const ProbeFile& file : files) slot_bytes += file.figures().size() * sizeof(FigureTable);
  for (const binary::CodeSection* section : sections) {
    indices.push_back(section->index);
    slots += section->is_kernel ? 1 : 0;
  }
  if (slots * slot_bytes > kMostTableBytes)
    fail("it has too many kernels.\n  Choose some with --kernel.");
  const binary::ModuleFlow flow = binary::read_flow(bytes, indices);

  const binary::ResourceTable resources(original);
  const binary::FunctionIndex functions(original);
  binary::Cubin probed(bytes);
  probed.remove_portable_code();
  GateFlags flags{probed.add_variable(kTablesVariable, slots * slot_bytes)};
  if (binary::architecture(original.sm()).free_uniform_registers)
    flags.any_attached = probed.add_constant_word(kAnyAttachedConstant);
  result.has_any_attached = flags.any_attached.has_value();
  Patcher patcher(probed, map, flow);
  ProbePlacer placer(patcher, files, flags.symbol);
  std::set<uint32_t> paired;
  for (const binary::CodeSection* section : sections) {
    const std::string& symbol = map.functions[section->first_function].symbol;
    if (!flow.contains(section->index)) {
      const std::string reason(describe(Hazard::kNotAnalysed));
      if (section->is_kernel) result.skipped.push_back({symbol, reason});
      for (FileSites& file : result.shared.files) {
        if (!section->is_kernel) ++file.skipped[reason];
      }
      continue;
    }
    ProbedPart& part = section->is_kernel ? result.kernels[symbol] : result.shared;
    if (section->is_kernel)
      part.slot_offset = static_cast<uint32_t>(result.kernels.size()) * slot_bytes;
    if (section->is_kernel)
      part.has_unknown_stack =
          !resources.of_kernel(*functions.holding(section->index, 0)).stack_bytes;
    paired.insert(section->index);
    flags.offsets[section->index] = part.slot_offset;
    part.opcodes[section->index] = opcodes_of(flow.at(section->index));
    placer.place(*section, section->is_kernel ? &result.shared : nullptr, part);
  }
  if (result.kernels.empty()) return result;
  patcher.finish(true);
  pair_with_original(
      original, map, paired, [&](const Gate& gate) { write_flag_gate(gate, flags); }, probed);
  probed.add_stack(kGateStackBytes);
  result.image = probed.elf().serialize();
  return result;
}

}  // namespace warpglass::instrument
