#pragma once

#include <cstdint>
#include <string_view>

#include "binary/sass/instruction.h"

// The one table of what each opcode does. Flow, hazards, probes and the limiter all read it.
namespace warpglass::binary {

// How the registers that an instruction names give the ones that it uses.
enum class OperandRule : uint8_t {
  kUnknown,
  kPlain,      // one word each, and the result first
  kCompare,    // the same, with two predicates first
  kVote,       // all but the last are results
  kNoResult,   // one word each
  kJump,       // an address, in a pair
  kMemory,     // data of the size that a modifier gives
  kDouble,     // pairs
  kConvert,    // modifiers give the types of the result and the source
  kMatrix,     // modifiers give the shape and the types
  kWarpgroup,  // the same, for wgmma
  kRough,      // up to four words each, read or written: textures and surfaces
};

// How a later instruction knows that this one is done with its registers.
enum class Completion : uint8_t {
  kFixed,       // after a number of cycles
  kScoreboard,  // by a scoreboard: its own, or that of a later one in the same queue
  kEither,      // by a scoreboard on the GPUs where that unit is shared, and otherwise fixed
  kUnwatched,   // by other means, or by means that are not known
};

enum class Effect : uint8_t {
  kOther,       // or not known
  kArithmetic,  // none but on registers; loads of constants count as such
  kControl,     // transfers, barriers and waits
  kFence,       // orders the accesses to device memory, or controls a cache
  kLoad,
  kStore,
  kAtomic,
  kReduction,     // an atomic that gives no value
  kCopyToShared,  // from global memory
};

enum class MemorySpace : uint8_t {
  kNone,
  kGlobal,
  kGeneric,  // global or shared, as the address says
  kShared,
  kCluster,  // the shared memory of another block
  kLocal,
  kTexture,
  kSurface,
};

struct OpcodeFacts {
  OperandRule rule = OperandRule::kUnknown;
  Completion completion = Completion::kUnwatched;
  uint8_t cycles = 0;  // where the latency is fixed: an upper bound, for all supported GPUs
  Effect effect = Effect::kOther;
  MemorySpace space = MemorySpace::kNone;
  bool is_floating_point = false;  // it adds, multiplies or computes a function of such numbers
  bool crosses_lanes = false;      // it reads the registers of other lanes
  // Whether it may still use its registers after later instructions have issued, as seen on sm_90.
  bool finishes_late = false;

  [[nodiscard]] bool writes_memory() const {
    return effect == Effect::kStore || effect == Effect::kAtomic || effect == Effect::kReduction;
  }
  bool operator==(const OpcodeFacts&) const = default;
};

const OpcodeFacts& facts_of(std::string_view mnemonic);
// From the bits alone, which needs no disassembler. This knows the accesses to memory, and the
// other instructions whose results come by a scoreboard.
const OpcodeFacts& facts_of(Instruction instruction);

}  // namespace warpglass::binary
