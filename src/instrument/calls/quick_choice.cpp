#include "instrument/calls/quick_choice.h"

#include <algorithm>

namespace warpglass::instrument {
namespace {

// They take nvdisasm about a second.
constexpr size_t kMostInstructionsForSpeed = 30'000;

bool calls_often(const binary::CodeMap& map, const binary::CodeSection& section) {
  return std::ranges::any_of(section.sites, [&](const Site& site) {
    return is_call(site.kind) &&
           (site.callee == kNoFunction || !binary::is_seldom_called(map.functions[site.callee]));
  });
}

// Code has nothing to read in a register that it never writes.
bool leaves_registers_alone(const binary::ModuleFlow& flow, uint32_t section, ProbeKind kind) {
  const binary::RegisterSet needed = warp::registers_for(kind);
  const auto found = flow.find(section);
  return found != flow.end() &&
         std::ranges::all_of(found->second.operations, [&](const binary::Operation& operation) {
           return operation.understood && !operation.writes.meets(needed);
         });
}

}  // namespace

std::set<uint32_t> sections_worth_analysing(const binary::CodeMap& map,
                                            const std::vector<uint32_t>& probed,
                                            const std::set<uint32_t>& with_frames) {
  const std::set<uint32_t> has_probes(probed.begin(), probed.end());
  const auto is_busy = [&](const binary::CodeSection& section) {
    return with_frames.contains(section.index) ||
           (has_probes.contains(section.index) && calls_often(map, section));
  };
  const bool takes_all = map.has_shared_functions() && std::ranges::any_of(map.sections, is_busy);
  std::set<uint32_t> sections;
  size_t instructions = 0;
  for (const binary::CodeSection& section : map.sections) {
    if (with_frames.contains(section.index) || !(takes_all || is_busy(section))) continue;
    sections.insert(section.index);
    instructions += section.instructions.size();
  }
  if (instructions > kMostInstructionsForSpeed) sections.clear();
  return sections;
}

std::map<uint32_t, ProbeKind> choose_probe_kinds(const Patcher& patcher, ProbeKind wanted) {
  const binary::CodeMap& map = patcher.map();
  if (!binary::architecture(patcher.cubin().sm()).free_uniform_registers ||
      map.may_share_with_other_modules()) {
    wanted = ProbeKind::kPlain;
  }
  std::map<uint32_t, ProbeKind> kinds;
  ProbeKind poorest = wanted;
  for (const binary::CodeSection& section : map.sections) {
    ProbeKind& kind = kinds[section.index];
    // A recording has one calibration for all quick probes, and counting ones write as those do.
    for (const ProbeKind better :
         {wanted == ProbeKind::kCounting ? ProbeKind::kQuick : wanted, wanted}) {
      if (leaves_registers_alone(patcher.flow(), section.index, better)) kind = better;
    }
    poorest = std::min(poorest, kind);
  }
  // Any kernel, traced or not, may run the probes of a shared function.
  if (map.has_shared_functions()) {
    for (auto& [section, kind] : kinds) kind = poorest;
  }
  return kinds;
}

std::vector<binary::UniformRegister> registers_for_stamps(const Patcher& patcher,
                                                          const binary::CodeSection& kernel) {
  constexpr binary::UniformRegister kCompilersFirst{4};
  const auto may_leave_section = [&](const Site& site) {
    return is_call(site.kind) && (site.kind != SiteKind::kCall ||
                                  patcher.map().functions[site.callee].section != kernel.index);
  };
  if (std::ranges::any_of(kernel.sites, may_leave_section)) return {};
  binary::RegisterSet written;
  for (const binary::Operation& operation : patcher.flow().at(kernel.index).operations)
    written |= operation.writes;
  // Phases are never folded.
  std::vector<binary::UniformRegister> registers{warp::kFolded + 1, warp::kFolded};
  for (auto each = warp::kCursor + -1; each.number >= kCompilersFirst.number; each = each + -1) {
    if (!written.meets(operands(each)) && registers.size() < kMostStamps) registers.push_back(each);
  }
  return registers;
}

}  // namespace warpglass::instrument
