#include "replay/captured_variables.h"

namespace warpglass::replay {

CapturedVariables::CapturedVariables(const format::capture::Capture& capture,
                                     const Variables& original,
                                     const std::map<std::string, Bytes>& values)
    : capture_(capture) {
  for (const auto& [name, value] : values) {
    const LoadedModule::Variable& variable = original.at(name);
    for (size_t at = 0; at + sizeof(uint64_t) <= value.size(); at += sizeof(uint64_t)) {
      const auto captured = load<uint64_t>(value, at);
      if (load<uint64_t>(variable.compiled, at) != load<uint64_t>(variable.loaded, at) &&
          captured != 0 && capture.region_at(captured) == nullptr) {
        slots_.push_back({name, at, captured});
      }
    }
  }
}

const LoadedModule::Variable* CapturedVariables::find(const format::capture::Region& region,
                                                      const Variables& in) {
  const auto found = in.find(region.name);
  return found != in.end() && found->second.loaded.size() == region.size ? &found->second : nullptr;
}

MovedAddresses CapturedVariables::moves_to(const Variables& loaded) const {
  MovedAddresses moves;
  for (const format::capture::Region& region : capture_.regions) {
    if (const auto* variable = find(region, loaded))
      moves.add(region.address, region.size, variable->address);
  }
  for (const auto& [name, offset, captured] : slots_) {
    const auto variable = loaded.find(name);
    if (variable != loaded.end() && offset + sizeof(uint64_t) <= variable->second.loaded.size())
      moves.add(captured, 0, load<uint64_t>(variable->second.loaded, offset));
  }
  return moves;
}

}  // namespace warpglass::replay
