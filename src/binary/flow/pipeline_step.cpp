#include "binary/flow/pipeline_step.h"

#include <algorithm>
#include <array>

#include "binary/sass/opcodes.h"

namespace warpglass::binary {

PipelineStep pipeline_step(const Operation& operation) {
  using enum PipelineStep;
  // The first that fits counts.
  static constexpr auto kByOpcodeStart = std::to_array<std::pair<std::string_view, PipelineStep>>({
      {"LDGSTS", kCopy},
      {"UTMALDG", kBulkLoad},
      {"UBLKCP.S.G", kBulkLoad},
      {"UBLKCP.G", kBulkStore},
      {"UBLKRED.G", kBulkStore},
      {"UTMASTG", kBulkStore},
      {"UTMAREDG", kBulkStore},
      {"LDGDEPBAR", kEndCopyGroup},
      {"UTMACMDFLUSH", kEndStoreGroup},
      {"SYNCS.ARRIVE", kArriveAtMbarrier},
      {"SYNCS.PHASECHK", kTestMbarrier},
      {"BAR.ARV", kArriveAtBarrier},
      {"BAR", kAwaitBarrier},
      {"UCGABAR_WAIT", kAwaitCluster},
      {"WARPGROUP.DEPBAR", kAwaitProducts},
      {"DEPBAR", kAwaitCount},
      {"ACQBULK", kAwaitGrid},
  });
  const OperandRule rule = facts_of(operation.mnemonic()).rule;
  if (rule == OperandRule::kMatrix) return kProduct;
  if (rule == OperandRule::kWarpgroup) return kAsyncProduct;
  const std::string_view opcode = operation.opcode();
  const auto* const found = std::ranges::find_if(
      kByOpcodeStart, [&](const auto& entry) { return opcode.starts_with(entry.first); });
  return found == kByOpcodeStart.end() ? kNone : found->second;
}

}  // namespace warpglass::binary
