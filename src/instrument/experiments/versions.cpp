#include "instrument/experiments/versions.h"

#include <algorithm>

#include "base/error.h"
#include "instrument/experiments/kernel_in_cubin.h"
#include "instrument/experiments/selections.h"

namespace warpglass::instrument::limiter {

Versions make_versions(ByteView bytes, const std::string& symbol) {
  KernelInCubin kernel(bytes, symbol, KernelInCubin::RarePaths::kKeep);
  const KernelCode& code = kernel.code();
  require_independence(code, [&](uint32_t index) {
    return fmt::format("{} at {:#x}", code[index].operation.mnemonic(),
                       index * binary::kInstructionBytes);
  });
  const auto version_with = [&](const Selection& kept) {
    return Version{kernel.version(code, kept),
                   static_cast<uint32_t>(std::ranges::count(kept, false))};
  };
  const Selection memory = memory_only(code);
  return {static_cast<uint32_t>(std::ranges::count_if(code, &Node::reachable)),
          version_with(memory), version_with(math_only(code)),
          version_with(common_part(code, memory))};
}

}  // namespace warpglass::instrument::limiter
