#include "binary/sass/opcodes.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

namespace warpglass::binary {
namespace {

struct OpcodeFamily {
  OpcodeFacts facts;
  std::string_view mnemonics;
  std::vector<unsigned> operations;  // their values of field::kOperation
};

enum Trait : uint8_t { kFloats = 1, kLanes = 2, kLate = 4 };

OpcodeFacts opcode(OperandRule rule, Completion completion, uint8_t cycles, Effect effect,
                   unsigned traits = 0) {
  return {.rule = rule,
          .completion = completion,
          .cycles = cycles,
          .effect = effect,
          .is_floating_point = (traits & kFloats) != 0,
          .crosses_lanes = (traits & kLanes) != 0,
          .finishes_late = (traits & kLate) != 0 || completion == Completion::kScoreboard};
}

OpcodeFacts access_to(MemorySpace space, Effect effect, unsigned traits = 0) {
  const bool is_image = space == MemorySpace::kTexture || space == MemorySpace::kSurface;
  OpcodeFacts facts = opcode(is_image ? OperandRule::kRough : OperandRule::kMemory,
                             Completion::kScoreboard, 0, effect, traits);
  facts.space = space;
  return facts;
}

std::vector<unsigned> between(unsigned first, unsigned last) {
  std::vector<unsigned> all(last - first + 1);
  std::iota(all.begin(), all.end(), first);
  return all;
}

// Those that use only uniform registers count as fixed, since no probe writes the program's.
std::vector<OpcodeFamily> opcode_families() {
  using enum OperandRule;
  using enum Completion;
  using enum Effect;
  using enum MemorySpace;
  return {
      {opcode(kPlain, kFixed, 8, kArithmetic),
       "BMSK F2FP F2IP FMNMX FMNMX3 FSEL FSET I2FP I2IP IABS IADD IADD3 IDP IMAD IMNMX IMUL LEA "
       "LOP "
       "LOP3 MOV P2R PRMT R2P SEL SGXT SHF SHL SHR VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX "
       "VIMNMX3"},
      {opcode(kPlain, kFixed, 8, kArithmetic, kFloats), "FADD FFMA FMUL"},
      {opcode(kPlain, kFixed, 8, kArithmetic, kLanes), "FSWZADD"},
      {opcode(kPlain, kFixed, 8, kArithmetic, kLate), "I2I"},
      {opcode(kPlain, kFixed, 15, kArithmetic),
       "UBMSK UBREV UF2FP UFADD UFFMA UFLO UFMNMX UFMUL UFSEL UI2FP UIABS UIADD3 UIMAD UIMNMX ULEA "
       "ULOP ULOP3 UMOV UP2UR UPOPC UPRMT UR2UP USEL USGXT USHF USHL USHR UVIADD UVIMNMX"},
      {opcode(kPlain, kFixed, 15, kArithmetic, kLate), "S2UR"},
      {opcode(kPlain, kFixed, 15, kOther), "ELECT USETMAXREG"},
      {opcode(kPlain, kFixed, 30, kArithmetic), "CS2R CS2UR"},
      {opcode(kPlain, kFixed, 30, kOther), "LEPC ULEPC"},
      {opcode(kPlain, kEither, 20, kArithmetic), "HMNMX2 HSET2 VHMNMX"},
      {opcode(kPlain, kEither, 20, kArithmetic, kFloats), "HADD2 HFMA2 HMUL2"},
      {opcode(kPlain, kEither, 20, kArithmetic, kLanes | kLate), "R2UR"},
      {opcode(kPlain, kScoreboard, 0, kArithmetic),
       "BREV FCHK FLO POPC S2R",
       {0x100, 0x101, 0x102, 0x109, 0x119}},
      {opcode(kPlain, kScoreboard, 0, kArithmetic, kFloats), "MUFU", {0x108}},
      {opcode(kPlain, kScoreboard, 0, kArithmetic, kLanes),
       "MATCH MOVM SHFL",
       {0x03a, 0x189, 0x1a1}},
      {opcode(kPlain, kScoreboard, 0, kArithmetic, kLanes), "CREDUX REDUX"},
      {opcode(kPlain, kScoreboard, 0, kControl), "B2R BMOV"},
      {opcode(kCompare, kFixed, 15, kArithmetic), "FSETP ISETP PLOP3 UFSETP UISETP UPLOP3"},
      {opcode(kCompare, kEither, 20, kArithmetic), "HSETP2"},
      {opcode(kVote, kFixed, 15, kArithmetic, kLanes), "VOTE VOTEU"},
      {opcode(kDouble, kEither, 30, kArithmetic, kFloats | kLate), "DADD DFMA DMUL"},
      {opcode(kDouble, kEither, 30, kArithmetic, kLate), "DMNMX DSETP"},
      {opcode(kConvert, kScoreboard, 0, kArithmetic),
       "F2F F2I FRND I2F",
       {0x104, 0x105, 0x106, 0x107, 0x110, 0x111, 0x112, 0x113}},
      {opcode(kMatrix, kEither, 80, kArithmetic, kLanes), "BMMA IMMA"},
      {opcode(kMatrix, kEither, 80, kArithmetic, kLanes | kFloats), "HMMA"},
      {opcode(kMatrix, kEither, 200, kArithmetic, kLanes | kFloats), "DMMA"},
      {opcode(kUnknown, kUnwatched, 0, kOther, kLanes | kFloats), "QMMA"},
      {opcode(kWarpgroup, kUnwatched, 0, kOther), "BGMMA IGMMA"},
      {opcode(kWarpgroup, kUnwatched, 0, kOther, kFloats), "HGMMA QGMMA"},
      {opcode(kRough, kFixed, 15, kArithmetic, kFloats), "FADD2 FFMA2 FMUL2"},

      {opcode(kNoResult, kFixed, 8, kArithmetic), "NOP"},
      {opcode(kNoResult, kFixed, 8, kControl),
       "ACQBULK BPT BRA BREAK BSSY BSYNC DEPBAR ENDCOLLECTIVE EXIT LDGDEPBAR PREEXIT UCGABAR_ARV "
       "UCGABAR_WAIT WARPSYNC YIELD"},
      {opcode(kNoResult, kFixed, 8, kFence, kLate), "CGAERRBAR ERRBAR MEMBAR"},
      {opcode(kNoResult, kFixed, 8, kOther),
       "CCTLL FENCE KILL PMTRIG USETSHMSZ UTMACMDFLUSH WARPGROUP"},
      {opcode(kNoResult, kScoreboard, 15, kControl), "BAR"},
      {opcode(kNoResult, kEither, 15, kControl), "NANOSLEEP"},
      {opcode(kJump, kFixed, 8, kControl), "BRX CALL RET"},
      {opcode(kJump, kFixed, 8, kOther), "BRXU JMP JMX JMXU"},

      {opcode(kMemory, kFixed, 15, kArithmetic), "ULDC"},
      {opcode(kMemory, kFixed, 15, kArithmetic, kLate), "LDCU"},
      {opcode(kMemory, kScoreboard, 0, kArithmetic), "LDC", {0x182}},
      {opcode(kMemory, kScoreboard, 0, kFence), "CCTL"},
      {opcode(kMemory, kScoreboard, 0, kOther), "ARRIVES QSPC SYNCS"},
      {opcode(kRough, kFixed, 15, kOther),
       "UBLKCP UBLKPF UBLKRED UTMACCTL UTMALDG UTMAPF UTMAREDG UTMASTG"},
      {access_to(kGlobal, kLoad), "LDG", {0x181}},
      {access_to(kGlobal, kStore), "STG", {0x186}},
      {access_to(kGlobal, kAtomic), "ATOMG", {0x1a3, 0x1a8, 0x1a9}},
      {access_to(kGlobal, kReduction), "RED REDG", {0x18e, 0x1a6}},
      {access_to(kGlobal, kCopyToShared), "LDGSTS", {0x1ae}},
      {access_to(kGeneric, kLoad), "LD", {0x180}},
      {access_to(kGeneric, kStore), "ST", {0x185}},
      {access_to(kGeneric, kAtomic), "ATOM", {0x18a, 0x18b, 0x1a2}},
      {access_to(kShared, kLoad), "LDS", {0x184}},
      {access_to(kShared, kLoad, kLanes), "LDSM", {0x03b}},
      {access_to(kShared, kStore), "STS", {0x188}},
      {access_to(kShared, kStore, kLanes), "STSM", {0x044}},
      {access_to(kShared, kAtomic), "ATOMS", {0x18c, 0x18d}},
      {access_to(kCluster, kStore), "STAS", {0x1bd}},
      {access_to(kCluster, kReduction), "REDAS", {0x1be}},
      {access_to(kLocal, kLoad), "LDL", {0x183}},
      {access_to(kLocal, kStore), "STL", {0x187}},
      {access_to(kTexture, kLoad), "TEX TLD TLD4 TMML TXD TXQ", between(0x160, 0x177)},
      {access_to(kSurface, kLoad), "SULD SUQUERY", {0x197, 0x198, 0x199, 0x19a, 0x1b3}},
      {access_to(kSurface, kStore), "SUST", between(0x19b, 0x19e)},
      {access_to(kSurface, kAtomic), "SUATOM", between(0x193, 0x196)},
      {access_to(kSurface, kReduction), "SURED", {0x19f, 0x1a0}},
  };
}

struct OpcodeIndex {
  OpcodeIndex() {
    for (auto [facts, names, operations] : opcode_families()) {
      for (const unsigned operation : operations) by_operation.at(operation) = facts;
      while (!names.empty()) {
        const std::string_view name = names.substr(0, names.find(' '));
        by_mnemonic[name] = facts;
        names.remove_prefix(std::min(names.size(), name.size() + 1));
      }
    }
  }

  std::unordered_map<std::string_view, OpcodeFacts> by_mnemonic;
  std::array<OpcodeFacts, 1U << field::kOperation.width> by_operation;
};

const OpcodeIndex& opcode_index() {
  static const auto* const index = new OpcodeIndex;  // it is used while a program exits
  return *index;
}

}  // namespace

const OpcodeFacts& facts_of(std::string_view mnemonic) {
  static constexpr OpcodeFacts kNone;
  const auto found = opcode_index().by_mnemonic.find(mnemonic);
  return found == opcode_index().by_mnemonic.end() ? kNone : found->second;
}

const OpcodeFacts& facts_of(Instruction instruction) {
  return opcode_index().by_operation[instruction.get(field::kOperation)];
}

}  // namespace warpglass::binary
