#pragma once

#include "binary/sass/assembler.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::instrument {

// All probes that a warp can reach must be of one kind.
enum class ProbeKind : uint8_t {
  kPlain,     // they keep the warp's Stream in memory, and need no analysis
  kQuick,     // they keep it in uniform registers
  kBrief,     // quick ones that write brief records where they can
  kCounting,  // quick ones that can count the calls of folded functions
};

// Where quick probes keep a warp's state. The compiler takes the lowest uniform
// registers first, but it uses UR62 in collective operations, and so may the driver's functions.
namespace warp {

constexpr binary::UniformRegister kCursor{54};  // two; both are 0 if the warp is not traced
constexpr binary::UniformRegister kEnd = kCursor + 2;
constexpr binary::UniformRegister kLiveLanes = kCursor + 3;
constexpr binary::UniformRegister kStream = kCursor + 4;  // two
constexpr binary::UniformRegister kFolded = kCursor + 6;  // two, from Control::folded

// Brief probes remember these of the last record. No lanes make the next record a whole one.
constexpr binary::UniformRegister kLastLanes = kCursor + -1;
constexpr binary::UniformRegister kLastHighTime = kCursor + -2;

// A counter has calls that are not written yet, all made at one site by the same lanes.
constexpr int kCounters = 7;
constexpr uint32_t kCountBits = 9;
constexpr uint32_t kMostCounted = 256;
// For counting probes, this stands in for kEnd. It equals the cursor while there may be such calls,
// so that the next record finds them.
constexpr binary::UniformRegister kLimit = kCursor + -1;
// site << kCountBits | calls, or 0; and then the lanes.
constexpr binary::UniformRegister counter(int index) { return kLimit + -2 * (index + 1); }

inline binary::RegisterSet registers_for(ProbeKind kind) {
  const binary::UniformRegister first = kind == ProbeKind::kCounting ? counter(kCounters - 1)
                                        : kind == ProbeKind::kBrief  ? kLastHighTime
                                                                     : kCursor;
  return operands(first, kFolded.number + 2U - first.number);
}

// From the first three words of a Stream, which all lanes have loaded.
inline void take_page(binary::Assembler& code, binary::Register stream, ProbeKind kind) {
  for (int word = 0; word < 3; ++word) code.move_uniform(kCursor + word, stream + word);
  if (kind == ProbeKind::kBrief) code.move_uniform(kLastLanes, 0U);
}

// It changes the pair `spare`.
inline void load_folded(binary::Assembler& code, binary::Register spare, binary::Register control,
                        uint32_t group) {
  code.load_global(
      spare, {control, static_cast<int32_t>(offsetof(Control, folded) + group * sizeof(uint64_t))},
      2);
  for (int word = 0; word < 2; ++word) code.move_uniform(kFolded + word, spare + word);
}

}  // namespace warp
}  // namespace warpglass::instrument
