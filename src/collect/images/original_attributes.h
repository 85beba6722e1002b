#pragma once

#include <cuda.h>

#include <map>
#include <string>
#include <unordered_map>

#include "base/bytes.h"

namespace warpglass::collect {

// What probes add to the needs of an image's kernels. Programs tune themselves by those needs:
// torch.compile takes local memory for spills. So the driver's answers must not show the probes.
class CodeGrowth {
 public:
  // For the cubin that GPUs of this architecture load; 0 stands for all.
  void add(uint32_t gpu_sm, ByteView original, ByteView rewritten);

  static bool can_change(CUfunction_attribute attribute);
  [[nodiscard]] bool has(const std::string& symbol) const { return kernels_.contains(symbol); }
  // The driver's answer about the original, given that about the rewritten kernel.
  [[nodiscard]] int original(const std::string& symbol, uint32_t gpu_sm,
                             CUfunction_attribute attribute, int answer) const;

 private:
  struct Growth {
    int registers = 0;
    int stack_bytes = 0;
    int constant_bytes = 0;
  };

  std::unordered_map<std::string, std::map<uint32_t, Growth>> kernels_;  // then by architecture
};

}  // namespace warpglass::collect
