#include "instrument/experiments/roles.h"

#include <fmt/format.h>

#include <charconv>

namespace warpglass::instrument::limiter {
namespace {

using binary::Operation;
using binary::RegisterSet;
using binary::Transfer;

// Each list has a space before and after every mnemonic.
constexpr std::string_view kPromptArithmetic =
    " BMMA BMSK CS2R CS2UR DMMA F2FP F2IP FADD FADD2 FADD32I FFMA FFMA2 FFMA32I FMNMX FMNMX3 FMUL"
    " FMUL2 FMUL32I FSEL FSET FSETP FSWZADD HADD2 HFMA2 HMMA HMNMX2 HMUL2 HSET2 HSETP2 I2FP I2IP"
    " IABS IADD IADD3 IADD32I IDP IMAD IMMA IMNMX IMUL ISETP LEA LOP LOP3 LOP32I MOV MOV32I NOP P2R"
    " PLOP3 PRMT QMMA R2P SEL SGXT SHF SHL SHR UBMSK UBREV UF2FP UFLO UIADD3 UIMAD UISETP ULDC ULEA"
    " ULOP ULOP3 UMOV UP2UR UPLOP3 UPOPC UPRMT UR2UP USEL USGXT USHF USHL USHR UVIMNMX VABSDIFF"
    " VABSDIFF4 VHMNMX VIADD VIADDMNMX VIMNMX VIMNMX3 VOTE VOTEU ";
constexpr std::string_view kLateArithmetic =
    " BREV DADD DFMA DMUL DSETP F2F F2I FCHK FLO FRND I2F I2I LDC LDCU MATCH MOVM MUFU POPC R2UR"
    " REDUX S2R S2UR SHFL ";
constexpr std::string_view kCrossLane =
    " BMMA DMMA FSWZADD HMMA IMMA LDSM MATCH MOVM QMMA R2UR REDUX SHFL STSM VOTE VOTEU ";
constexpr std::string_view kGlobalWrites = " ATOMG RED REDG STG ";
constexpr std::string_view kOtherDeviceMemory = " CCTL CGAERRBAR ERRBAR LDG LDGSTS MEMBAR ";
constexpr std::string_view kLocalAccesses = " LDL STL ";
constexpr std::string_view kSharedAccesses = " ATOMS LDS LDSM STS STSM ";
constexpr std::string_view kGenericAccesses = " ATOM LD ST ";
constexpr std::string_view kControls =
    " ACQBULK B2R BAR BMOV BPT BRA BREAK BRX BSSY BSYNC CALL DEPBAR ENDCOLLECTIVE EXIT LDGDEPBAR"
    " NANOSLEEP PREEXIT RET UCGABAR_ARV UCGABAR_WAIT WARPSYNC YIELD ";

bool is_listed(const Operation& operation, std::string_view list) {
  return list.find(fmt::format(" {} ", operation.mnemonic())) != std::string_view::npos;
}

bool calls_elsewhere(const Operation& operation) {
  return operation.mnemonic() == "CALL" &&
         (operation.targets.empty() || !operation.opcode().starts_with("CALL.REL"));
}

// Those inside brackets. A global address takes two registers, unless it says .U32.
RegisterSet address_registers(const Operation& operation, bool is_wide) {
  RegisterSet found;
  const std::string_view text = operation.operands();
  bool inside = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == ']') inside = text[at] == '[';
    if (!inside || text[at] != 'R') continue;
    unsigned number = 0;
    const auto [end, error] = std::from_chars(&text[at] + 1, text.data() + text.size(), number);
    if (error != std::errc() || number >= RegisterSet::kGeneralCount) continue;
    if (text[at - 1] == 'U') number += RegisterSet::kUniform;
    if (number + 1 >= RegisterSet::kEnd) continue;
    found.add(number);
    if (is_wide && !text.substr(end - text.data()).starts_with(".U32")) found.add(number + 1);
  }
  return found & operation.reads;
}

}  // namespace

Role role_of(const Operation& operation) {
  if (!operation.understood || calls_elsewhere(operation)) return Role::kUnsupported;
  if (operation.opcode() == "BRA" || operation.opcode() == "BRA.U") return Role::kJump;
  if (is_listed(operation, kControls)) return Role::kControl;
  if (operation.transfer != Transfer::kNone) return Role::kUnsupported;
  if (is_listed(operation, kPromptArithmetic) || is_listed(operation, kLateArithmetic)) {
    return Role::kArithmetic;
  }
  if (is_listed(operation, kSharedAccesses)) return Role::kSharedMemory;
  const bool uses_device_memory = is_listed(operation, kGlobalWrites) ||
                                  is_listed(operation, kOtherDeviceMemory) ||
                                  is_listed(operation, kLocalAccesses);
  return uses_device_memory ? Role::kDeviceMemory : Role::kUnsupported;
}

std::string unsupported_action(const Operation& operation) {
  if (calls_elsewhere(operation) || operation.mnemonic() == "LEPC") {
    return "calls separately compiled code, a function pointer, printf or assert";
  }
  if (is_listed(operation, kGenericAccesses)) {
    return "uses a generic address, which may be of global or of shared memory";
  }
  return fmt::format("uses {}, whose effects the experiment cannot separate", operation.mnemonic());
}

bool yields_data(const Operation& operation) {
  const Role role = role_of(operation);
  const auto names = [&](const char* word) {
    return operation.sass.find(word) != std::string::npos;
  };
  return role == Role::kDeviceMemory || role == Role::kSharedMemory || names("SR_CLOCK") ||
         names("SR_GLOBALTIMER") || names("SR_PM");
}

bool writes_global_memory(const Operation& operation) {
  // CCTL with an address can discard a cache line.
  const bool controls_line = operation.mnemonic() == "CCTL" && !operation.operands().empty();
  return controls_line || is_listed(operation, kGlobalWrites);
}

bool crosses_lanes(const Operation& operation) { return is_listed(operation, kCrossLane); }

bool may_finish_late(const Operation& operation) {
  const Role role = role_of(operation);
  return role == Role::kDeviceMemory || role == Role::kSharedMemory ||
         is_listed(operation, kLateArithmetic) || is_listed(operation, " B2R BAR BMOV ");
}

RegisterSet steering_registers(const Operation& operation) {
  const Role role = role_of(operation);
  if (role == Role::kJump || role == Role::kControl) return operation.reads;
  if (role == Role::kArithmetic) return address_registers(operation, /*is_wide=*/false);
  const bool is_wide = role == Role::kDeviceMemory && !is_listed(operation, kLocalAccesses);
  const RegisterSet predicates =
      RegisterSet::range(RegisterSet::kPredicate, RegisterSet::kEnd - RegisterSet::kPredicate);
  // Before sm_90 the text does not show the uniform registers of an access's descriptor.
  const RegisterSet uniform = RegisterSet::range(RegisterSet::kUniform, RegisterSet::kUniformCount);
  return address_registers(operation, is_wide) | (operation.reads & (predicates | uniform));
}

}  // namespace warpglass::instrument::limiter
