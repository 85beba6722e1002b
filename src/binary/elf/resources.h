#pragma once

#include <optional>

#include "binary/elf/functions.h"
#include "binary/sass/instruction_kind.h"

namespace warpglass::binary {

struct KernelResources {
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;  // static, without the driver's
  // Of each thread, with callees once it is linked. Nothing if the linker could not bound it.
  std::optional<uint32_t> stack_bytes;
  uint32_t barriers = 0;
  std::optional<uint32_t> most_threads;  // in a block, by __launch_bounds__
  bool exact_threads = false;            // no other block size is allowed
};

// Static sums over the instructions of one section: a loop counts once.
struct LocalTraffic {
  Traffic all;
  std::optional<Traffic> spills;  // nothing where an older compiler did not mark them

  void add(const LocalTraffic& more) {
    all.add(more.all);
    if (spills && more.spills) spills->add(*more.spills);
    if (!more.spills) spills.reset();
  }
};

// What the compiler noted of each kernel's needs. Refers to the cubin.
class ResourceTable {
 public:
  explicit ResourceTable(const Cubin& cubin);

  // False for relocatable code, whose needs may grow with those of its callees.
  [[nodiscard]] bool is_linked() const { return cubin_.elf().header().e_type != ET_REL; }
  [[nodiscard]] KernelResources of_kernel(const FunctionRange& kernel) const;
  [[nodiscard]] LocalTraffic local_traffic(uint32_t section) const;

 private:
  using BySymbol = std::map<uint32_t, uint32_t>;
  [[nodiscard]] BySymbol by_symbol(Attribute attribute) const;

  const Cubin& cubin_;
  BySymbol registers_, stacks_, frames_;
  std::map<uint32_t, uint64_t> shared_bytes_;  // by code section
};

}  // namespace warpglass::binary
