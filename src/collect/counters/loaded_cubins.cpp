#include "collect/counters/loaded_cubins.h"

#include <cstring>

namespace warpglass::collect {

void LoadedCubins::add(uint32_t module, uint32_t id, ByteView cubin) {
  const std::lock_guard lock(mutex_);
  modules_[module] = {id, {cubin.begin(), cubin.end()}};
}

void LoadedCubins::remove(uint32_t module) {
  const std::lock_guard lock(mutex_);
  modules_.erase(module);
}

uint32_t LoadedCubins::find(const std::string& symbol) {
  const std::string section = ".text." + symbol;
  const std::lock_guard lock(mutex_);
  for (const auto& [number, module] : modules_) {
    const Bytes& cubin = module.cubin;
    if (memmem(cubin.data(), cubin.size(), section.c_str(), section.size() + 1) != nullptr) {
      return module.id;
    }
  }
  return 0;
}

void LoadedCubins::use(uint32_t id) {
  const std::lock_guard lock(mutex_);
  if (written_.contains(id)) return;
  for (const auto& [number, module] : modules_) {
    if (module.id != id) continue;
    written_.insert(id);
    return recording_.write(format::SampledCubin{id, module.cubin});
  }
}

}  // namespace warpglass::collect
