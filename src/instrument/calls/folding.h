#pragma once

#include <functional>

#include "binary/flow/code_map.h"
#include "instrument/calls/stamp.h"

// The collector can fold a function while its kernel runs: its time then counts to its caller, and
// its probes write little or nothing. A real function's calls are still counted.
namespace warpglass::instrument {

// The functions that share a word of Control::folded: those of a kernel, or of a module whose
// kernels share functions. Masks have a bit for each, by its index.
struct FoldGroup {
  struct Member {
    std::string symbol;
    bool is_inlined = false;
  };
  // After a site, lanes are in the members `inside`, and in no other one of `scope`.
  struct Effect {
    uint64_t scope = 0;
    uint64_t inside = 0;
  };

  uint32_t number = 0;
  uint32_t first_site = 0;
  std::vector<Member> members;
  std::vector<Effect> effects;  // by site
};

// What a site's probe does about folding.
struct SiteFolding {
  // A return, or a change of frame, writes nothing once all of these are folded. 0 says nothing.
  uint64_t holder = 0;
  uint64_t crossed_frames = 0;
  // Of a call: once this one is folded, it only counts, in that counter.
  uint64_t callee = 0;
  int counter = 0;
};

// A site, and for a change of frame, the frames that threads may enter or leave there.
struct SiteWithFrames {
  Site site;
  std::vector<uint32_t> crossed_frames;
  SiteStamps stamps;
};

enum class FoldWish : uint8_t { kFold, kNone, kKeep };
using FoldWishes = std::function<FoldWish(const FoldGroup::Member&)>;

// Fills the group's members and effects, for all of its `sites`, and says what each probe does. If
// not all functions fit, those that are wished for and then the smallest become members.
std::vector<SiteFolding> plan_folding(const binary::CodeMap& map,
                                      const std::vector<InlinedFrame>& frames,
                                      const std::vector<SiteWithFrames>& sites,
                                      const FoldWishes& wish_for, FoldGroup& group);

}  // namespace warpglass::instrument
