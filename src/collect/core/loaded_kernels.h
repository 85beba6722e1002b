#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "binary/flow/kernel_abilities.h"

namespace warpglass::collect {

// What the loaded code says about its kernels. Where several modules have a kernel of one name, the
// answer covers all of them. Safe to share between threads.
class LoadedKernels {
 public:
  // A cubin that cannot be read adds nothing.
  void add(uint32_t module, ByteView cubin);
  void remove(uint32_t module);

  // Both give nothing for a kernel whose code has not been seen.
  std::optional<binary::KernelAbilities> abilities(const std::string& symbol);
  std::optional<std::vector<std::string>> variables_beside(const std::string& symbol);

  [[nodiscard]] uint64_t removals() const { return removals_; }

 private:
  struct Kernel {
    uint32_t module;
    binary::KernelAbilities abilities;
  };
  struct Module {
    std::vector<std::string> kernels;
    std::vector<std::string> variables;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, std::vector<Kernel>> kernels_;
  std::map<uint32_t, Module> modules_;
  std::atomic<uint64_t> removals_ = 0;
};

}  // namespace warpglass::collect
