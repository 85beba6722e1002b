#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/phase.h"

// What the rewriter tells the reader of a trace. The enumerators' values are stored in profiles.
namespace warpglass {

enum class FunctionKind : uint8_t {
  kKernel = 0,
  kDevice = 1,
  kExternal = 2,  // the driver's code, such as vprintf: it has no sites
};

struct Function {
  std::string symbol;  // as in the cubin
  FunctionKind kind = FunctionKind::kDevice;
  uint32_t section = 0;  // ELF section index in the original cubin
  uint32_t offset = 0;   // of its first instruction, in that section
  // Of a kernel in a profile of version 0.1: its warps wrote their records this many at a time, and
  // where ends_batch().
  uint8_t batch_size = 1;
  bool has_quick_probes = false;  // of a kernel

  bool operator==(const Function&) const = default;
};

enum class SiteKind : uint8_t {
  kKernelEntry = 0,
  kFunctionEntry = 1,  // only in functions that an indirect call may reach
  kCall = 2,
  kIndirectCall = 3,
  kExternalCall = 4,
  kExternalReturn = 5,  // in the caller, just after a kExternalCall came back
  kReturn = 6,
  kExit = 7,
  kFrameChange = 8,  // threads go on in another inlined function, or in none
};

constexpr bool is_call(SiteKind kind) {
  return kind == SiteKind::kCall || kind == SiteKind::kIndirectCall ||
         kind == SiteKind::kExternalCall;
}

// The warp may never come to another probe, so it writes the records that it holds.
constexpr bool ends_batch(SiteKind kind) {
  return kind == SiteKind::kExit || kind == SiteKind::kExternalCall;
}

constexpr uint32_t kNoFunction = UINT32_MAX;
constexpr uint32_t kNoFrame = UINT32_MAX;
constexpr uint32_t kDeepestInlining = 256;

// A function, inlined at one line. Lines are 0 where they are not known.
struct InlinedFrame {
  uint32_t function = 0;       // the real function that holds it
  uint32_t parent = kNoFrame;  // an earlier frame; levels between the two may be left out
  uint32_t offset = 0;         // of its first instruction, in that function's section
  std::string symbol;
  std::string file;
  uint32_t line = 0;      // its first that has code
  std::string call_file;  // in the parent
  uint32_t call_line = 0;

  bool operator==(const InlinedFrame&) const = default;
};

// A probed instruction.
struct Site {
  SiteKind kind = SiteKind::kExit;
  uint32_t function = 0;          // the function that holds it, as an index into the same table
  uint32_t offset = 0;            // in that function's section
  uint32_t callee = kNoFunction;  // for kCall and kExternalCall
  uint32_t frame = kNoFrame;      // where a kFrameChange leads, or where a call is made

  bool operator==(const Site&) const = default;
};

// Sites are numbered through a whole process: sites[i] has the number first_site + i.
struct SiteTable {
  uint32_t first_site = 1;
  std::vector<Function> functions;
  std::vector<Site> sites;
  std::vector<InlinedFrame> frames;
  std::map<uint32_t, Phase> phases;  // the frames that are no functions, by their index

  bool operator==(const SiteTable&) const = default;
};

// A record of a call to a folded function stands for one call more than the top byte of its site
// says.
constexpr uint32_t kRepeatsShift = 24;
constexpr uint32_t kSiteMask = (1U << kRepeatsShift) - 1;

// The number of no site: until its next record, the warp was busy getting room in the buffer. The
// record has lanes only if it had to wait, because the buffer was full.
constexpr uint32_t kWaitSite = 0;

}  // namespace warpglass
