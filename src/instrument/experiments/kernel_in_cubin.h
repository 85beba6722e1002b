#pragma once

#include "instrument/experiments/kernel_code.h"

namespace warpglass::instrument::limiter {

constexpr uint32_t kMostInstructions = 20'000;

// One kernel of a module, from which versions of that module are made.
class KernelInCubin {
 public:
  // The compiler's exact divisions and roots call a function for rare operands, such as denormals.
  enum class RarePaths : uint8_t { kKeep, kSkip };

  // Runs nvdisasm. Throws Error with the reason, which speaks of the kernel as "it".
  KernelInCubin(ByteView bytes, const std::string& symbol, RarePaths rare_paths);

  [[nodiscard]] const KernelCode& code() const { return code_; }
  // The whole module, in which the kernel has what `kept` leaves of `code`.
  Bytes version(const KernelCode& code, const Selection& kept);

 private:
  binary::Cubin cubin_;
  uint32_t section_ = 0;
  KernelCode code_;
};

}  // namespace warpglass::instrument::limiter
