#include "collect/images/original_attributes.h"

#include <algorithm>

#include "binary/elf/resources.h"

namespace warpglass::collect {
namespace {

int constant_bytes(const binary::Cubin& cubin) {
  const uint32_t bank = cubin.elf().find_section(".nv.constant3");
  return bank != 0 ? static_cast<int>(cubin.elf().section(bank).data.size()) : 0;
}

}  // namespace

void CodeGrowth::add(uint32_t gpu_sm, ByteView original, ByteView rewritten) {
  const binary::Cubin before(original);
  const binary::Cubin after(rewritten);
  const binary::ResourceTable old_needs(before);
  const binary::ResourceTable new_needs(after);
  const int more_constants = constant_bytes(after) - constant_bytes(before);
  // Rewriting keeps the numbers of symbols and sections.
  for (uint32_t number = 0; number < before.symbols().size(); ++number) {
    const binary::Symbol& symbol = before.symbols()[number];
    if (!symbol.is_kernel() || !symbol.is_defined()) continue;
    const binary::FunctionRange kernel{number, symbol.entry.st_shndx};
    const binary::KernelResources was = old_needs.of_kernel(kernel);
    const binary::KernelResources is = new_needs.of_kernel(kernel);
    kernels_[symbol.name][gpu_sm] = {
        static_cast<int>(is.registers - was.registers),
        static_cast<int>(is.stack_bytes.value_or(0) - was.stack_bytes.value_or(0)), more_constants};
  }
}

bool CodeGrowth::can_change(CUfunction_attribute attribute) {
  return attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ||
         attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ||
         attribute == CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES;
}

int CodeGrowth::original(const std::string& symbol, uint32_t gpu_sm, CUfunction_attribute attribute,
                         int answer) const {
  const std::map<uint32_t, Growth>& by_sm = kernels_.at(symbol);
  // GPUs that share a cubin have one entry.
  const auto later = by_sm.upper_bound(gpu_sm);
  const Growth& growth = (later == by_sm.begin() ? later : std::prev(later))->second;
  const int added = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS           ? growth.registers
                    : attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ? growth.stack_bytes
                                                                      : growth.constant_bytes;
  return std::max(answer - added, 0);
}

}  // namespace warpglass::collect
