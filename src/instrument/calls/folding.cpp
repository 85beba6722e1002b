#include "instrument/calls/folding.h"

#include <algorithm>
#include <bit>
#include <map>

#include "instrument/calls/warp_registers.h"

namespace warpglass::instrument {
namespace {

constexpr size_t kMostMembers = 64;
// The probes of a member take longer while it is not folded, and a larger function is seldom short.
constexpr uint32_t kLargestBytes = 512 * binary::kInstructionBytes;

// A function's inlined copies are one member, since they are shown together or not at all.
class Members {
 public:
  Members(const binary::CodeMap& map, const std::vector<InlinedFrame>& frames,
          const std::vector<SiteWithFrames>& sites, const FoldWishes& wish_for)
      : map_(map), frames_(frames) {
    using Rank = std::tuple<FoldWish, bool, uint32_t, std::string>;
    std::map<Key, uint32_t> sizes;
    for (const auto& [site, crossed, stamps] : sites) {
      const Function& holder = map.functions[site.function];
      // A pointer's callee is known only from its record of entry.
      if (site.kind == SiteKind::kReturn && !map.pointed_to.contains(site.function))
        sizes[{holder.symbol, false}] = site.offset - holder.offset;
      for (const uint32_t frame : crossed) sizes[{frames[frame].symbol, true}] = 0;
    }
    std::set<Rank> ranked;
    for (const auto& [key, size] : sizes)
      ranked.emplace(wish_for({key.first, key.second}), key.second, size, key.first);
    for (const auto& [wish, is_inlined, size, symbol] : ranked) {
      if (wish == FoldWish::kKeep || list.size() == kMostMembers) break;
      if (wish != FoldWish::kFold && size > kLargestBytes) continue;
      bits_[{symbol, is_inlined}] = uint64_t{1} << list.size();
      list.push_back({symbol, is_inlined});
    }
  }

  // These are 0 for what is no member.
  [[nodiscard]] uint64_t of_function(uint32_t function) const {
    return function == kNoFunction ? 0 : bit({map_.functions[function].symbol, false});
  }
  [[nodiscard]] uint64_t of_frame(uint32_t frame) const {
    return bit({frames_[frame].symbol, true});
  }

  [[nodiscard]] uint64_t around(uint32_t frame) const {
    return frame == kNoFrame ? 0 : of_frame(frame) | around(frames_[frame].parent);
  }

  std::vector<FoldGroup::Member> list;

 private:
  using Key = std::pair<std::string, bool>;

  [[nodiscard]] uint64_t bit(const Key& key) const {
    const auto found = bits_.find(key);
    return found == bits_.end() ? 0 : found->second;
  }

  const binary::CodeMap& map_;
  const std::vector<InlinedFrame>& frames_;
  std::map<Key, uint64_t> bits_;
};

// Calls that take turns in a loop should not share a counter. So a function's calls get one after
// the other, and each passes over those that its callee and its neighbours' callees use.
class CounterChoice {
 public:
  CounterChoice(const std::vector<SiteWithFrames>& sites, std::vector<SiteFolding>& foldings)
      : sites_(sites), foldings_(foldings) {
    for (size_t index = 0; index < sites.size(); ++index) {
      if (foldings[index].callee != 0) calls_in_[sites[index].site.function].push_back(index);
    }
    for (const auto& [function, calls] : calls_in_) counters_used_by(function, 0);
  }

 private:
  unsigned counters_used_by(uint32_t function, int depth) {
    const auto calls = calls_in_.find(function);
    if (calls == calls_in_.end() || depth > warp::kCounters) return 0;
    const auto [known, is_new] = used_.try_emplace(function);
    if (!is_new) return known->second;
    int next = 0;
    std::vector<unsigned> below{0};
    for (const size_t index : calls->second)
      below.push_back(counters_used_by(sites_[index].site.callee, depth + 1));
    below.push_back(0);
    for (size_t call = 0; call < calls->second.size(); ++call) {
      const unsigned near = below[call] | below[call + 1] | below[call + 2];
      while (std::popcount(near) < warp::kCounters && (near >> next & 1) != 0)
        next = (next + 1) % warp::kCounters;
      foldings_[calls->second[call]].counter = next;
      known->second |= below[call + 1] | 1U << next;
      next = (next + 1) % warp::kCounters;
    }
    return known->second;
  }

  const std::vector<SiteWithFrames>& sites_;
  std::vector<SiteFolding>& foldings_;
  std::map<uint32_t, std::vector<size_t>> calls_in_;  // by function
  std::map<uint32_t, unsigned> used_;
};

}  // namespace

std::vector<SiteFolding> plan_folding(const binary::CodeMap& map,
                                      const std::vector<InlinedFrame>& frames,
                                      const std::vector<SiteWithFrames>& sites,
                                      const FoldWishes& wish_for, FoldGroup& group) {
  const Members members(map, frames, sites, wish_for);
  group.members = members.list;
  std::map<uint32_t, uint64_t> frames_in;  // by function
  for (const auto& [site, crossed, stamps] : sites)
    frames_in[site.function] |= members.around(site.frame);

  std::vector<SiteFolding> foldings;
  for (const auto& [site, crossed, stamps] : sites) {
    SiteFolding& folding = foldings.emplace_back();
    FoldGroup::Effect& effect = group.effects.emplace_back();
    if (site.kind == SiteKind::kCall) folding.callee = members.of_function(site.callee);
    if (site.kind == SiteKind::kReturn) folding.holder = members.of_function(site.function);
    if (std::ranges::all_of(crossed,
                            [&](uint32_t frame) { return members.of_frame(frame) != 0; })) {
      for (const uint32_t frame : crossed) folding.crossed_frames |= members.of_frame(frame);
    }
    if (site.kind == SiteKind::kReturn) {
      effect = {frames_in[site.function] | folding.holder, 0};
    } else if (is_call(site.kind) || site.kind == SiteKind::kFrameChange) {
      effect = {frames_in[site.function] | folding.callee,
                members.around(site.frame) | folding.callee};
    }
  }
  const CounterChoice choice(sites, foldings);
  return foldings;
}

}  // namespace warpglass::instrument
