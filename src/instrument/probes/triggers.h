#pragma once

#include <compare>
#include <optional>

#include "binary/flow/flow.h"

namespace warpglass::instrument {

// The bits of Where, in include/warpglass/probe.cuh.
namespace where {
constexpr uint32_t kKernelEntry = 1U << 0;
constexpr uint32_t kKernelExit = 1U << 1;
constexpr uint32_t kFunctionEntry = 1U << 2;
constexpr uint32_t kFunctionExit = 1U << 3;
constexpr uint32_t kBasicBlock = 1U << 4;
constexpr uint32_t kGlobalLoad = 1U << 5;
constexpr uint32_t kGlobalStore = 1U << 6;
constexpr uint32_t kGlobalAtomic = 1U << 7;
constexpr uint32_t kSharedLoad = 1U << 8;
constexpr uint32_t kSharedStore = 1U << 9;
constexpr uint32_t kSharedAtomic = 1U << 10;
constexpr uint32_t kBranch = 1U << 11;
constexpr uint32_t kBarrier = 1U << 12;
constexpr uint32_t kAfterBarrier = 1U << 13;
constexpr uint32_t kFloatingPoint = 1U << 14;
constexpr uint32_t kInstruction = 1U << 15;
constexpr uint32_t kWait = 1U << 16;
constexpr uint32_t kAfterWait = 1U << 17;
constexpr uint32_t kAsyncCopy = 1U << 18;
constexpr uint32_t kProduct = 1U << 19;
constexpr uint32_t kAll = (1U << 20) - 1;
constexpr uint32_t kGlobal = kGlobalLoad | kGlobalStore | kGlobalAtomic;
constexpr uint32_t kShared = kSharedLoad | kSharedStore | kSharedAtomic;
}  // namespace where

// NOLINTBEGIN(modernize-use-nullptr)
struct ProgramCondition {
  uint8_t number = 7;  // this one always holds
  bool uniform = false;
  bool negated = false;

  auto operator<=>(const ProgramCondition&) const = default;
};

// base * scale + uniform + offset.
struct AddressForm {
  std::optional<uint8_t> base;
  bool base_is_pair = false;
  uint8_t scale = 1;
  std::optional<uint8_t> uniform;
  int32_t offset = 0;
  bool is_generic = false;  // only the address tells in which memory it lies

  auto operator<=>(const AddressForm&) const = default;
};

// One reason for a probe to run at an instruction, with all that its code depends on.
struct Trigger {
  uint32_t where = 0;  // one bit
  uint32_t instructions = 1;
  std::array<ProgramCondition, 2> conditions{};  // the instruction acts where both hold
  uint8_t lanes = 32;                            // and in the lowest so many
  uint8_t width = 0;
  AddressForm address;
  std::optional<uint8_t> target;  // the register that says where an indirect branch leads

  auto operator<=>(const Trigger&) const = default;
};
// NOLINTEND(modernize-use-nullptr)

// Those that the instruction's text shows, of the `wanted` bits: all but entries and blocks.
std::vector<Trigger> triggers_at(const binary::Operation& operation, uint32_t wanted);

// Whether other lanes may be together after the instruction than before, with no branch.
bool regroups_lanes(const binary::Operation& operation);

}  // namespace warpglass::instrument
