#pragma once

#include <map>
#include <optional>

#include "binary/sass/opcodes.h"
#include "instrument/experiments/kernel_in_cubin.h"

namespace warpglass::instrument::limiter {

enum class Cost : uint8_t {
  kBankConflicts,  // all lanes get one address of shared memory instead
  kBarriers,
  kAtomics,
  kSpecialFunctions,
  kDoubles,
  kLocalMemory,
  kDeviceMemory,
  kArithmetic,  // all that feeds no address or branch
};

// Makes versions of a kernel that lack some of its costs. They compute wrong values, but their
// threads take the kernel's own paths, so their times say what those costs are worth.
class CostRemover {
 public:
  // Throws as KernelInCubin does.
  CostRemover(ByteView cubin, const std::string& symbol);

  // Nothing if it lacks one of these costs, or if removing one could change where its threads go.
  std::optional<Bytes> without(std::span<const Cost> costs);
  // A correct version for square blocks, in which threadIdx.x and threadIdx.y have changed places.
  Bytes with_swapped_indexes();

  // Whether blocks that differ only in this dimension of the grid do the same work.
  [[nodiscard]] bool repeats_along(unsigned dimension) const;
  // What its code shows, by the names that rules have for it after `warpglass__code_`.
  [[nodiscard]] std::map<std::string, double> facts() const;

 private:
  [[nodiscard]] Selection instructions_of(Cost cost) const;
  [[nodiscard]] bool steers_by(binary::MemorySpace space) const;

  KernelInCubin kernel_;
  const KernelCode& code_ = kernel_.code();
  bool is_understood_ = false;
  Selection steering_;  // all that feeds addresses and branches
};

}  // namespace warpglass::instrument::limiter
