#include "binary/elf/resources.h"

#include <algorithm>

namespace warpglass::binary {
namespace {

constexpr uint32_t kDriverSharedBytes = 1024;
constexpr uint32_t kSpillMark = 1;
constexpr uint8_t kFirstVersionWithMarks = 8;

std::optional<uint32_t> value_at(const std::map<uint32_t, uint32_t>& values, uint32_t key) {
  const auto found = values.find(key);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

ResourceTable::ResourceTable(const Cubin& cubin)
    : cubin_(cubin),
      registers_(by_symbol(Attribute::kRegisterCount)),
      stacks_(by_symbol(Attribute::kMinStackSize)),
      frames_(by_symbol(Attribute::kFrameSize)) {
  for (uint32_t i = 0; i < cubin.elf().section_count(); ++i) {
    const Section& section = cubin.elf().section(i);
    if (!section.name.starts_with(".nv.shared.")) continue;
    shared_bytes_[section.header.sh_info] = section.header.sh_size;
  }
}

ResourceTable::BySymbol ResourceTable::by_symbol(Attribute attribute) const {
  BySymbol values;
  const std::vector<uint32_t> words = cubin_.attribute_words(0, attribute);
  for (size_t i = 0; i + 1 < words.size(); i += 2) values[words[i]] = words[i + 1];
  return values;
}

KernelResources ResourceTable::of_kernel(const FunctionRange& kernel) const {
  // Older cubins keep the registers and the barriers in spare bits of the section's header.
  const Elf64_Shdr& header = cubin_.elf().section(kernel.section).header;
  KernelResources needs{
      .registers = value_at(registers_, kernel.symbol).value_or(header.sh_info >> 24),
      .stack_bytes = value_at(stacks_, kernel.symbol),
      .barriers = cubin_.attribute_value(kernel.section, Attribute::kBarrierCount)};
  if (needs.barriers == 0) needs.barriers = header.sh_flags >> 20 & 0x1f;
  if (!needs.stack_bytes || !is_linked())
    needs.stack_bytes = value_at(frames_, kernel.symbol).value_or(0);
  if (needs.stack_bytes == UINT32_MAX) needs.stack_bytes.reset();

  if (const auto shared = shared_bytes_.find(kernel.section); shared != shared_bytes_.end()) {
    needs.shared_bytes = static_cast<uint32_t>(std::min<uint64_t>(shared->second, UINT32_MAX));
    // From sm_90 on, linking puts the driver's share at the start of the kernel's own.
    if (cubin_.sm() >= 90 && is_linked() && needs.shared_bytes >= kDriverSharedBytes) {
      needs.shared_bytes -= kDriverSharedBytes;
    }
  }
  for (const Attribute bound : {Attribute::kMaxThreads, Attribute::kRequiredThreads}) {
    const std::vector<uint32_t> size = cubin_.attribute_words(kernel.section, bound);
    if (size.size() != 3 || size[0] * size[1] * size[2] == 0) continue;
    needs.most_threads = size[0] * size[1] * size[2];
    needs.exact_threads = bound == Attribute::kRequiredThreads;
  }
  return needs;
}

LocalTraffic ResourceTable::local_traffic(uint32_t section) const {
  const Bytes& code = cubin_.elf().section(section).data;
  LocalTraffic traffic;
  for (size_t at = 0; at + kInstructionBytes <= code.size(); at += kInstructionBytes) {
    const auto instruction = load<Instruction>(code, at);
    if (kind_of(instruction) == InstructionKind::kLocal) traffic.all.add(traffic_of(instruction));
  }
  const std::vector<uint32_t> marks = cubin_.attribute_words(section, Attribute::kAnnotations);
  const bool would_mark = cubin_.elf().header().e_ident[EI_ABIVERSION] >= kFirstVersionWithMarks;
  if (marks.empty() && !would_mark && traffic.all.loaded != 0) return traffic;
  Traffic spills;
  for (size_t i = 0; i + 1 < marks.size(); i += 2) {
    if (marks[i] != kSpillMark) return traffic;  // the length of another kind is not known
    spills.add(traffic_of(load<Instruction>(code, marks[i + 1])));
  }
  traffic.spills = spills;
  return traffic;
}

}  // namespace warpglass::binary
