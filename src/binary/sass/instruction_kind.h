#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "binary/sass/instruction.h"

// What an instruction does and what it waits for, from its bits alone, so that no disassembler is
// needed.
namespace warpglass::binary {

enum class InstructionKind : uint8_t {
  kOther,
  kGlobal,  // also through a generic address, and textures and surfaces
  kShared,
  kLocal,
  kBarrier,
  kBranch,
};

InstructionKind kind_of(Instruction instruction);
// It is a cp.async, or uses an mbarrier, as all loads by TMA do.
bool serves_async_copies(Instruction instruction);

// What loads and stores move for each thread.
struct Traffic {
  uint32_t loaded = 0;
  uint32_t stored = 0;

  void add(Traffic more) {
    loaded += more.loaded;
    stored += more.stored;
  }
};

// Of a plain access to local or shared memory; otherwise nothing is moved.
Traffic traffic_of(Instruction instruction);

// A warp is sampled at the instruction that cannot issue, but the cause lies in an earlier one.
class StallCauses {
 public:
  // `code` is one section.
  StallCauses(uint32_t sm, std::vector<Instruction> code);

  [[nodiscard]] Instruction at(uint32_t offset) const { return code_[offset / kInstructionBytes]; }
  // The offset of the nearest instruction, going back along the branches, that explains a stall for
  // this reason: the load whose scoreboard is awaited, or the barrier. Otherwise `offset` itself.
  [[nodiscard]] uint32_t cause(uint32_t offset, std::string_view reason) const;

 private:
  template <typename Matches>
  std::optional<uint32_t> nearest_before(uint32_t index, unsigned scoreboards,
                                         Matches matches) const;

  std::vector<Instruction> code_;
  std::vector<std::vector<uint32_t>> predecessors_;
};

}  // namespace warpglass::binary
