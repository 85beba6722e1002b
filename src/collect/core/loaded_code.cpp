#include "collect/core/loaded_code.h"

#include <algorithm>

#include <set>

#include "base/error.h"

namespace warpglass::collect {

void LoadedCode::add(uint32_t id, CUcontext context, ByteView cubin, Keep keep) {
  std::map<std::string, binary::KernelAbilities> kernels;
  Entry entry{{id, context}};
  if (keep == Keep::kCubin) entry.cubin = std::make_shared<Bytes>(cubin.begin(), cubin.end());
  try {
    const binary::Cubin parsed(cubin);
    kernels = binary::find_kernel_abilities(parsed);
    for (const binary::Symbol* variable : parsed.variables())
      entry.variables.push_back(variable->name);
  } catch (const Error&) {
    kernels.clear();
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [symbol, abilities] : kernels) {
    entry.kernels.push_back(symbol);
    kernels_[symbol][id] = abilities;
  }
  modules_[id] = std::move(entry);
}

void LoadedCode::set_handle(uint32_t id, CUmodule handle) {
  const std::lock_guard lock(mutex_);
  if (const auto found = modules_.find(id); found != modules_.end()) found->second.handle = handle;
}

void LoadedCode::remove(uint32_t id) {
  const std::lock_guard lock(mutex_);
  ++removals_;
  const auto removed = modules_.extract(id);
  if (!removed) return;
  for (const std::string& symbol : removed.mapped().kernels) {
    kernels_[symbol].erase(id);
    if (kernels_[symbol].empty()) kernels_.erase(symbol);
  }
}

void LoadedCode::remove_all_of(CUcontext context) {
  ++removals_;  // also of modules that were not added
  std::vector<uint32_t> ids;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, module] : modules_) {
      if (module.context == context) ids.push_back(id);
    }
  }
  for (const uint32_t id : ids) remove(id);
}

void LoadedCode::remove_all() {
  const std::lock_guard lock(mutex_);
  ++removals_;
  kernels_.clear();
  modules_.clear();
}

bool LoadedCode::has(uint32_t id) {
  const std::lock_guard lock(mutex_);
  return modules_.contains(id);
}

bool LoadedCode::has_handle(CUmodule handle) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(modules_,
                             [&](const auto& each) { return each.second.handle == handle; });
}

std::vector<LoadedCode::Module> LoadedCode::modules_with(const std::string& symbol) {
  const std::string section = ".text." + symbol;
  std::vector<Module> found;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, module] : modules_) {
    if (module.cubin && memmem(module.cubin->data(), module.cubin->size(), section.c_str(),
                               section.size() + 1) != nullptr)
      found.push_back(static_cast<const Module&>(module));
  }
  return found;
}

std::optional<binary::KernelAbilities> LoadedCode::abilities(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(symbol);
  if (found == kernels_.end()) return std::nullopt;
  binary::KernelAbilities all;
  for (const auto& [id, abilities] : found->second) all.add(abilities);
  return all;
}

std::optional<std::vector<std::string>> LoadedCode::variables_beside(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(symbol);
  if (found == kernels_.end()) return std::nullopt;
  std::set<std::string> all;
  for (const auto& [id, abilities] : found->second) {
    const std::vector<std::string>& names = modules_.at(id).variables;
    all.insert(names.begin(), names.end());
  }
  return std::vector(all.begin(), all.end());
}

}  // namespace warpglass::collect
