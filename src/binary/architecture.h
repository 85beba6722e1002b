#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace warpglass::binary {

// Where the driver puts a launch's facts in constant bank 0.
struct LaunchConstants {
  uint16_t block_dim;  // three words
  uint16_t grid_dim;   // three words
  uint16_t stack_top;
  uint16_t grid_id;  // two words
};

// All that differs between GPU generations in the instructions that Warpglass writes or moves.
struct Architecture {
  uint32_t sm;
  bool run_on_hardware;
  bool split_branch_offset;  // the low byte of a relative target stands in bits 16 to 23
  uint8_t strong_sm;         // bits 77 to 80 of a memory access
  uint8_t strong_gpu;
  uint8_t strong_system;
  LaunchConstants constants;
  bool free_uniform_registers = false;  // every warp has UR0 to UR62, whatever its code uses
};

std::span<const Architecture> architectures();

// Throws Error, naming the supported ones, for any other.
const Architecture& architecture(uint32_t sm);

// A sentence for users if probes for `sm` have never run on such a GPU, and otherwise "".
std::string hardware_caveat(uint32_t sm);

}  // namespace warpglass::binary
