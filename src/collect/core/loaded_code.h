#pragma once

#include <cuda.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "binary/flow/kernel_abilities.h"

namespace warpglass::collect {

// The program's loaded modules, and what their code says about its kernels. Where several have a
// kernel of one name, an answer covers all of them. Safe to share between threads.
class LoadedCode {
 public:
  struct Module {
    uint32_t id = 0;  // CUPTI's
    CUcontext context = nullptr;
    std::shared_ptr<const Bytes> cubin;  // null unless it was to be kept
    CUmodule handle = nullptr;           // null unless it was set
  };
  enum class Keep : uint8_t { kFacts, kCubin };

  // A cubin that cannot be read has no known kernels.
  void add(uint32_t id, CUcontext context, ByteView cubin, Keep keep);
  // For the code that the program gave, where the driver gets a rewritten copy. It stays for good.
  void add_original(ByteView cubin) { add(--lowest_own_id_, nullptr, cubin, Keep::kFacts); }
  void set_handle(uint32_t id, CUmodule handle);
  void remove(uint32_t id);
  void remove_all_of(CUcontext context);
  void remove_all();
  bool has(uint32_t id);
  bool has_handle(CUmodule handle);

  // Both give nothing for a kernel whose code has not been seen.
  std::optional<binary::KernelAbilities> abilities(const std::string& symbol);
  std::optional<std::vector<std::string>> variables_beside(const std::string& symbol);
  // Those whose cubins are kept, the latest first.
  std::vector<Module> modules_with(const std::string& symbol);

  [[nodiscard]] uint64_t removals() const { return removals_; }

 private:
  struct Entry : Module {
    std::vector<std::string> kernels;
    std::vector<std::string> variables;
  };

  std::mutex mutex_;
  // By symbol, and then by module.
  std::unordered_map<std::string, std::map<uint32_t, binary::KernelAbilities>> kernels_;
  std::map<uint32_t, Entry, std::greater<>> modules_;
  std::atomic<uint32_t> lowest_own_id_ = UINT32_MAX;
  std::atomic<uint64_t> removals_ = 0;
};

}  // namespace warpglass::collect
