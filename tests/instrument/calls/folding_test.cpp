#include "instrument/calls/folding.h"

#include <gmock/gmock.h>

namespace warpglass::instrument {
namespace {

using enum SiteKind;

// The kernel calls `leaf`, `outer` and `pointed_to`, and has `b` inlined in `a`. `outer` calls
// `leaf`.
class Folding : public testing::Test {
 protected:
  std::vector<SiteFolding> plan(const std::string& kept = "") {
    const auto wish_for = [&](const FoldGroup::Member& member) {
      return member.symbol == kept ? FoldWish::kKeep : FoldWish::kNone;
    };
    return plan_folding(map, frames, sites, wish_for, group);
  }

  uint64_t bit(const std::string& symbol) const {
    const auto found = std::ranges::find(group.members, symbol, &FoldGroup::Member::symbol);
    return found == group.members.end() ? 0 : uint64_t{1} << (found - group.members.begin());
  }

  binary::CodeMap map{
      .functions = {{"k", FunctionKind::kKernel}, {"outer"}, {"leaf"}, {"pointed_to"}},
      .pointed_to = {3}};
  std::vector<InlinedFrame> frames{{.symbol = "a"}, {.parent = 0, .symbol = "b"}};
  std::vector<SiteWithFrames> sites{{{kCall, 0, 16, 2}},
                                    {{kCall, 0, 32, 1}},
                                    {{kCall, 0, 48, 3}},
                                    {{kFrameChange, 0, 64, kNoFunction, 1}, {0, 1}},
                                    {{kFrameChange, 0, 80, kNoFunction, 0}, {1}},
                                    {{kCall, 1, 16, 2}},
                                    {{kReturn, 1, 32}},
                                    {{kReturn, 2, 16}},
                                    {{kReturn, 3, 16}}};
  FoldGroup group;
};

TEST_F(Folding, LeavesOutWhatAPointerMayReach) {
  const std::vector<SiteFolding> foldings = plan();
  EXPECT_EQ(group.members.size(), 4);
  EXPECT_EQ(foldings[1].callee, bit("outer"));
  EXPECT_EQ(foldings[6].holder, bit("outer"));
  EXPECT_EQ(foldings[2].callee | foldings[8].holder, 0);
}

TEST_F(Folding, GivesCallsThatTakeTurnsTheirOwnCounters) {
  const std::vector<SiteFolding> foldings = plan();
  EXPECT_EQ(std::set({foldings[0].counter, foldings[1].counter, foldings[5].counter}).size(), 3);
}

TEST_F(Folding, SilencesAChangeOfFrameOnlyIfAllFramesThatItCrossesCanFold) {
  const std::vector<SiteFolding> foldings = plan("a");
  EXPECT_EQ(foldings[3].crossed_frames, 0);
  EXPECT_EQ(foldings[4].crossed_frames, bit("b"));
  EXPECT_NE(bit("b"), 0);
  EXPECT_EQ(group.effects[3].inside, bit("b"));
  EXPECT_EQ(group.effects[4].inside, 0);
}

}  // namespace
}  // namespace warpglass::instrument
