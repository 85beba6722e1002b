#include "instrument/phases/stamps.h"

#include <algorithm>

#include "instrument/patching/scoreboards.h"
#include "instrument/phases/waits.h"

namespace warpglass::instrument::phases {
namespace {

class StampPlanner {
 public:
  StampPlanner(const KernelGraph& graph, const std::vector<PlannedPhase>& phases,
               const RoomForStamps& room)
      : graph_(graph),
        phases_(phases),
        room_(room),
        slow_scoreboards_(find_slow_scoreboards(graph)) {
    for (const PlannedPhase& phase : phases) {
      for (const uint32_t entry : phase.entries) probes_[entry].phase = &phase;
    }
    for (auto& [entry, probe] : probes_) link(entry);
  }

  std::map<uint32_t, SiteStamps> plan() {
    for (const uint32_t loop : innermost_product_loops()) give_registers(loop, choose_in(loop));
    std::map<uint32_t, SiteStamps> planned;
    for (const auto& [entry, probe] : probes_) {
      SiteStamps& site = planned[entry];
      site.own = probe.stamp;
      if (!site.own) add_stamps_before(entry, site.written);
    }
    return planned;
  }

 private:
  struct Probe {
    const PlannedPhase* phase = nullptr;
    std::set<uint32_t> previous;
    bool leads_to_other_kind = false;
    std::optional<Stamp> stamp;
  };

  void link(uint32_t entry) {
    std::set<uint32_t> seen{entry};
    for (std::vector<uint32_t> left{entry}; !left.empty();) {
      const uint32_t step = left.back();
      left.pop_back();
      if (room_.other_probes.contains(step)) probes_[entry].leads_to_other_kind = true;
      for (const uint32_t next : graph_.steps[step].next) {
        if (probes_.contains(next)) {
          probes_[next].previous.insert(entry);
        } else if (seen.insert(next).second) {
          left.push_back(next);
        }
      }
    }
  }

  [[nodiscard]] uint32_t loop_around(const PlannedPhase& phase) const {
    uint32_t group = phase.parent;
    while (group != kNoIndex && phases_[group].facts.kind != PhaseKind::kLoop)
      group = phases_[group].parent;
    return group;
  }

  [[nodiscard]] std::set<uint32_t> innermost_product_loops() const {
    std::set<uint32_t> loops;
    for (uint32_t index = 0; index < phases_.size(); ++index) {
      const Phase& facts = phases_[index].facts;
      if (facts.kind != PhaseKind::kLoop || (facts.deeds & deed::kMultiply) == 0) continue;
      loops.erase(loop_around(phases_[index]));
      loops.insert(index);
    }
    return loops;
  }

  // A record costs least while the warp would wait for its products anyway. Failing that, it
  // distorts a long piece of work the least.
  [[nodiscard]] auto cost_of_record(uint32_t entry) const {
    const PlannedPhase& phase = *probes_.at(entry).phase;
    return std::tuple(room_.spills_at(entry), phase.facts.kind != PhaseKind::kAwaitProducts,
                      is_wait(phase.facts.kind) ? 0 : -std::ssize(phase.steps), entry);
  }

  [[nodiscard]] bool comes_again(uint32_t entry, const std::vector<uint32_t>& stamps) const {
    std::set<uint32_t> seen;
    for (std::vector<uint32_t> left{entry}; !left.empty();) {
      const Probe& probe = probes_.at(left.back());
      left.pop_back();
      for (const uint32_t before : probe.previous) {
        if (std::ranges::count(stamps, before) != 0 && seen.insert(before).second)
          left.push_back(before);
      }
    }
    return seen.contains(entry);
  }

  // Loops share the registers, so the stamps of two must never lead to one probe. And a record must
  // come between two passes of a stamp: entries become stamps, the dearest first, while that holds.
  [[nodiscard]] std::vector<uint32_t> choose_in(uint32_t loop) const {
    const auto is_stamp = [&](uint32_t entry) { return probes_.at(entry).stamp.has_value(); };
    const auto meets_other_stamps = [&](uint32_t entry) {
      return std::ranges::any_of(probes_, [&](const auto& other) {
        const Probe& next = other.second;
        return next.previous.contains(entry) &&
               (next.stamp || std::ranges::any_of(next.previous, is_stamp));
      });
    };
    std::map<decltype(cost_of_record(0)), uint32_t, std::greater<>> candidates;
    for (const auto& [entry, probe] : probes_) {
      if (loop_around(*probe.phase) == loop && !probe.leads_to_other_kind &&
          std::ranges::none_of(probe.previous, is_stamp) && !meets_other_stamps(entry))
        candidates.emplace(cost_of_record(entry), entry);
    }
    std::vector<uint32_t> stamps;
    for (const auto& [cost, entry] : candidates) {
      if (stamps.size() == room_.registers.size()) break;
      stamps.push_back(entry);
      if (comes_again(entry, stamps)) stamps.pop_back();
    }
    return stamps;
  }

  void give_registers(uint32_t loop, const std::vector<uint32_t>& stamps) {
    std::vector<binary::Instruction> code;
    for (const PlannedPhase& phase : phases_) {
      if (loop_around(phase) != loop) continue;
      for (const uint32_t step : phase.steps) code.push_back(graph_.steps[step].bits);
    }
    // The probes that write stamps await this one, and must not wait for a load as well.
    unsigned slow = 0;
    for (const auto& [entry, probe] : probes_) {
      const bool follows_stamp =
          std::ranges::find_first_of(probe.previous, stamps) != probe.previous.end();
      if (follows_stamp && std::ranges::count(stamps, entry) == 0) slow |= slow_scoreboards_[entry];
    }
    const unsigned scoreboard = least_used_scoreboard(code, slow);
    if ((slow >> scoreboard & 1) != 0) return;
    for (size_t i = 0; i < stamps.size(); ++i) {
      probes_[stamps[i]].stamp = {stamps[i] * binary::kInstructionBytes, room_.registers[i],
                                  scoreboard};
    }
  }

  void add_stamps_before(uint32_t entry, std::vector<Stamp>& stamps) const {
    for (const uint32_t before : probes_.at(entry).previous) {
      const std::optional<Stamp>& stamp = probes_.at(before).stamp;
      if (!stamp || std::ranges::count(stamps, stamp->offset, &Stamp::offset) != 0) continue;
      add_stamps_before(before, stamps);
      stamps.push_back(*stamp);
    }
  }

  const KernelGraph& graph_;
  const std::vector<PlannedPhase>& phases_;
  const RoomForStamps& room_;
  const std::vector<unsigned> slow_scoreboards_;
  std::map<uint32_t, Probe> probes_;  // by entry
};

}  // namespace

std::map<uint32_t, SiteStamps> plan_stamps(const KernelGraph& graph,
                                           const std::vector<PlannedPhase>& phases,
                                           const RoomForStamps& room) {
  return StampPlanner(graph, phases, room).plan();
}

}  // namespace warpglass::instrument::phases
