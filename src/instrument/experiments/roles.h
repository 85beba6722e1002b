#pragma once

#include "binary/flow/flow.h"

// What the limiter experiment may do with each instruction.
namespace warpglass::instrument::limiter {

enum class Role : uint8_t {
  kArithmetic,    // has no effect but on registers; loads of constants count as such
  kDeviceMemory,  // global and local accesses, with their fences
  kSharedMemory,
  kJump,     // a plain branch
  kControl,  // other transfers, barriers and waits
  kUnsupported,
};

Role role_of(const binary::Operation& operation);

// Of an unsupported instruction: what the kernel does there, to follow "it".
std::string unsupported_action(const binary::Operation& operation);

// Whether its results may differ between versions of the kernel: loaded data, or the time.
bool yields_data(const binary::Operation& operation);
// Whether it reads the registers of other lanes.
bool crosses_lanes(const binary::Operation& operation);
// Whether it may still read or write its registers after later instructions have issued.
bool may_finish_late(const binary::Operation& operation);

// The registers that decide where threads go, which lanes access memory, and where.
binary::RegisterSet steering_registers(const binary::Operation& operation);

}  // namespace warpglass::instrument::limiter
