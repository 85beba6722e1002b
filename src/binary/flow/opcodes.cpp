#include "binary/flow/opcodes.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace warpglass::binary {
namespace {

struct OpcodeFamily {
  OpcodeFacts facts;
  std::string_view mnemonics;
};

using enum OperandRule;
using enum Completion;

// Those that use only uniform registers count as fixed, since no probe writes the program's.
constexpr std::array<OpcodeFamily, 20> kOpcodeFamilies{{
    {{kPlain, kFixed, 8},
     "BMSK F2FP F2IP FADD FFMA FMNMX FMNMX3 FMUL FSEL FSET FSWZADD I2FP I2I I2IP IABS IADD IADD3 "
     "IDP IMAD IMNMX IMUL LEA LOP LOP3 MOV P2R PRMT R2P SEL SGXT SHF SHL SHR VABSDIFF VABSDIFF4 "
     "VIADD VIADDMNMX VIMNMX VIMNMX3"},
    {{kPlain, kFixed, 15},
     "ELECT S2UR UBMSK UBREV UF2FP UFADD UFFMA UFLO UFMNMX UFMUL UFSEL UI2FP UIABS UIADD3 UIMAD "
     "UIMNMX ULEA ULOP ULOP3 UMOV UP2UR UPOPC UPRMT UR2UP USEL USETMAXREG USGXT USHF USHL USHR "
     "UVIADD UVIMNMX"},
    {{kPlain, kFixed, 30}, "CS2R CS2UR LEPC ULEPC"},
    {{kPlain, kEither, 20}, "HADD2 HFMA2 HMNMX2 HMUL2 HSET2 R2UR VHMNMX"},
    {{kPlain, kScoreboard}, "B2R BMOV BREV CREDUX FCHK FLO MATCH MOVM MUFU POPC REDUX S2R SHFL"},
    {{kCompare, kFixed, 15}, "FSETP ISETP PLOP3 UFSETP UISETP UPLOP3"},
    {{kCompare, kEither, 20}, "HSETP2"},
    {{kVote, kFixed, 15}, "VOTE VOTEU"},
    {{kNoResult, kFixed, 8},
     "ACQBULK BPT BRA BREAK BSSY BSYNC CCTLL CGAERRBAR DEPBAR ENDCOLLECTIVE ERRBAR EXIT FENCE KILL "
     "LDGDEPBAR MEMBAR NOP PMTRIG PREEXIT UCGABAR_ARV UCGABAR_WAIT USETSHMSZ UTMACMDFLUSH "
     "WARPGROUP WARPSYNC "
     "YIELD"},
    {{kNoResult, kEither, 15}, "BAR NANOSLEEP"},
    {{kJump, kFixed, 8}, "BRX BRXU CALL JMP JMX JMXU RET"},
    {{kMemory, kFixed, 15}, "LDCU ULDC"},
    {{kMemory, kScoreboard},
     "ARRIVES ATOM ATOMG ATOMS CCTL LD LDC LDG LDGSTS LDL LDS LDSM QSPC RED REDAS REDG ST STAS STG "
     "STL STS STSM SYNCS"},
    {{kDouble, kEither, 30}, "DADD DFMA DMNMX DMUL DSETP"},
    {{kConvert, kScoreboard}, "F2F F2I FRND I2F"},
    {{kMatrix, kEither, 80}, "BMMA HMMA IMMA"},
    {{kMatrix, kEither, 200}, "DMMA"},
    {{kWarpgroup, kUnwatched}, "BGMMA HGMMA IGMMA QGMMA"},
    {{kRough, kScoreboard}, "SUATOM SULD SUQUERY SURED SUST TEX TLD TLD4 TMML TXD TXQ"},
    {{kRough, kFixed, 15},
     "FADD2 FFMA2 FMUL2 UBLKCP UBLKPF UBLKRED UTMACCTL UTMALDG UTMAPF UTMAREDG UTMASTG"},
}};

}  // namespace

const OpcodeFacts& facts_of(std::string_view mnemonic) {
  static const auto kByMnemonic = [] {
    std::unordered_map<std::string_view, OpcodeFacts> all;
    for (auto [facts, names] : kOpcodeFamilies) {
      while (!names.empty()) {
        const std::string_view name = names.substr(0, names.find(' '));
        all[name] = facts;
        names.remove_prefix(std::min(names.size(), name.size() + 1));
      }
    }
    return all;
  }();
  static constexpr OpcodeFacts kNone;
  const auto found = kByMnemonic.find(mnemonic);
  return found == kByMnemonic.end() ? kNone : found->second;
}

}  // namespace warpglass::binary
