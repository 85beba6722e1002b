#pragma once

#include "replay/loaded_module.h"
#include "replay/moved_addresses.h"

namespace warpglass::replay {

// Relates the variables of a capture to those of a module that is loaded now: the captured one, or
// an edited one. Variables of the same name and size stand for each other.
class CapturedVariables {
 public:
  using Variables = std::map<std::string, LoadedModule::Variable>;

  // `values` are what the variables held before the launch, by name. Only those for which
  // holds_addresses() is true must be there.
  CapturedVariables(const format::capture::Capture& capture, const Variables& original,
                    const std::map<std::string, Bytes>& values);

  // Whether the driver writes addresses into it, as it does into a table of virtual functions.
  static bool holds_addresses(const LoadedModule::Variable& variable) {
    return variable.compiled != variable.loaded;
  }
  // Null if the module has none for this region.
  static const LoadedModule::Variable* find(const format::capture::Region& region,
                                            const Variables& in);

  [[nodiscard]] MovedAddresses moves_to(const Variables& loaded) const;

 private:
  // A word that the driver fills with a function's address.
  struct Slot {
    std::string variable;
    size_t offset;
    uint64_t captured;
  };

  const format::capture::Capture& capture_;
  std::vector<Slot> slots_;
};

}  // namespace warpglass::replay
