#include "collect/core/loaded_kernels.h"

#include <set>

#include "base/error.h"

namespace warpglass::collect {

void LoadedKernels::add(uint32_t module, ByteView cubin) {
  std::map<std::string, binary::KernelAbilities> kernels;
  std::vector<std::string> variables;
  try {
    const binary::Cubin parsed(cubin);
    kernels = binary::find_kernel_abilities(parsed);
    for (const binary::Symbol& symbol : parsed.symbols()) {
      // String literals can hold no pointer, and never change.
      if (symbol.is_function() || !symbol.is_defined() || symbol.entry.st_size == 0 ||
          ELF64_ST_TYPE(symbol.entry.st_info) == STT_SECTION || symbol.name.starts_with("$str")) {
        continue;
      }
      const std::string& home = parsed.elf().section(symbol.entry.st_shndx).name;
      if (home.starts_with(".nv.global") || home == ".nv.constant3")
        variables.push_back(symbol.name);
    }
  } catch (const Error&) {
    return;
  }
  const std::lock_guard lock(mutex_);
  Module& added = modules_[module];
  added.variables = std::move(variables);
  for (const auto& [symbol, abilities] : kernels) {
    added.kernels.push_back(symbol);
    kernels_[symbol].push_back({module, abilities});
  }
}

void LoadedKernels::remove(uint32_t module) {
  const std::lock_guard lock(mutex_);
  ++removals_;
  const auto removed = modules_.extract(module);
  if (!removed) return;
  for (const std::string& symbol : removed.mapped().kernels) {
    std::vector<Kernel>& alike = kernels_[symbol];
    std::erase_if(alike, [&](const Kernel& kernel) { return kernel.module == module; });
    if (alike.empty()) kernels_.erase(symbol);
  }
}

std::optional<binary::KernelAbilities> LoadedKernels::abilities(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(symbol);
  if (found == kernels_.end()) return std::nullopt;
  binary::KernelAbilities all;
  for (const Kernel& kernel : found->second) all.add(kernel.abilities);
  return all;
}

std::optional<std::vector<std::string>> LoadedKernels::variables_beside(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(symbol);
  if (found == kernels_.end()) return std::nullopt;
  std::set<std::string> all;
  for (const Kernel& kernel : found->second) {
    const std::vector<std::string>& names = modules_.at(kernel.module).variables;
    all.insert(names.begin(), names.end());
  }
  return std::vector(all.begin(), all.end());
}

}  // namespace warpglass::collect
