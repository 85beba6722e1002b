#include "collect/counters/sampled_cubins.h"

namespace warpglass::collect {

void SampledCubins::note_checksum(uint32_t module, uint32_t checksum) {
  const std::lock_guard lock(mutex_);
  checksums_[module] = checksum;
}

uint32_t SampledCubins::find(const std::string& symbol) {
  const std::vector<LoadedCode::Module> modules = code_.modules_with(symbol);
  const std::lock_guard lock(mutex_);
  return modules.empty() ? 0 : checksums_[modules[0].id];
}

void SampledCubins::use(const std::string& symbol, uint32_t checksum) {
  const std::lock_guard lock(mutex_);
  if (checksum == 0 || written_.contains(checksum)) return;
  for (const LoadedCode::Module& module : code_.modules_with(symbol)) {
    if (checksums_[module.id] != checksum) continue;
    written_.insert(checksum);
    return recording_.write(format::SampledCubin{checksum, *module.cubin});
  }
}

}  // namespace warpglass::collect
