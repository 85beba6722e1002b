#pragma once

#include <map>
#include <string>

#include "binary/elf/cubin.h"

namespace warpglass::binary {

// What a kernel, with all that it may call or launch, can do besides computing. A launch need not
// do it.
struct KernelAbilities {
  // It reads, in a loop, memory that others can change while it runs. No other kernel can wait for
  // a kernel or for the host. Most that poll wait only for their own blocks, or for nothing.
  bool polls = false;
  bool launches_kernels = false;
  bool launches_graphs = false;
  bool prints = false;
  bool uses_heap = false;
  bool writes_surfaces = false;
  bool uses_textures = false;  // or surfaces

  void add(const KernelAbilities& more);
  bool operator==(const KernelAbilities&) const = default;
};

// By symbol, from the instructions' bits alone. The cubin must be linked.
std::map<std::string, KernelAbilities> find_kernel_abilities(const Cubin& cubin);

// False if none of its kernels can launch anything. It is quick, since it reads only the names.
bool names_device_launches(ByteView cubin);

}  // namespace warpglass::binary
