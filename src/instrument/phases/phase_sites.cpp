#include "instrument/phases/phase_sites.h"

#include <algorithm>

#include "instrument/calls/quick_choice.h"
#include "instrument/calls/site_probe.h"
#include "instrument/phases/stamps.h"

namespace warpglass::instrument {
namespace {

using binary::kInstructionBytes;
using phases::KernelGraph;
using phases::kNoIndex;
using phases::PlannedPhase;

// A smaller function only wraps an instruction.
constexpr uint32_t kFewestInstructionsOfFunction = 12;

bool is_tritons_own(const binary::SourceLine& line) {
  return line.file.find("/triton/language/") != std::string::npos;
}

// The innermost inlined function that has over half of the steps.
std::string main_function(const FrameTree& tree, const std::vector<uint32_t>& steps) {
  std::map<FrameId, size_t, std::greater<>> counts;
  for (const uint32_t step : steps) {
    FrameId id = step < tree.innermost.size() ? tree.innermost[step] : kAnyFrame;
    for (; id != kAnyFrame && id != kOwnCode; id = tree.frames[id].parent) ++counts[id];
  }
  for (const auto& [id, count] : counts) {
    const FrameTree::Frame& frame = tree.frames[id];
    if (2 * count > steps.size() && frame.instructions >= kFewestInstructionsOfFunction &&
        !is_tritons_own(frame.first_line))
      return frame.symbol;
  }
  return "";
}

// The line in that function, or else in the kernel.
binary::SourceLine line_in(const std::vector<binary::InlineFrame>& stack,
                           const std::string& function) {
  if (stack.empty()) return {};
  const auto own = std::ranges::find(stack, function, &binary::InlineFrame::symbol);
  return own != stack.end() ? own->source : stack.back().source;
}

// For a step in a function such as tl.sum, the line that calls that, if it is known.
binary::SourceLine line_calling_triton(const FrameTree* tree, uint32_t step) {
  FrameId id = tree != nullptr && step < tree->innermost.size() ? tree->innermost[step] : kAnyFrame;
  for (; id != kAnyFrame && id != kOwnCode; id = tree->frames[id].parent) {
    if (!is_tritons_own(tree->frames[id].call)) return tree->frames[id].call;
  }
  return {};
}

}  // namespace

PhaseSites::PhaseSites(ByteView cubin, const binary::CodeMap& map,
                       const std::vector<uint32_t>& sections)
    : lines_(cubin), trees_(read_frame_trees(cubin, map, sections)) {}

void PhaseSites::add(const Patcher& patcher, const binary::CodeSection& section, ProbeKind kind,
                     std::vector<SiteWithFrames>& sites, RewrittenCubin& result) const {
  if (!section.is_kernel) return;
  const uint32_t kernel = section.first_function;
  const auto offset_of = [&](uint32_t step) {
    return std::max(step * kInstructionBytes, section.entry);
  };
  const ProbeNeeds needs = SiteProbe::needs({});
  const auto hazard_at = [&](uint32_t step) {
    return patcher.hazard_at(section.index, offset_of(step), needs);
  };
  // With one change missing, time would count to the wrong phase.
  const auto gives_up_at = [&](uint32_t step) {
    const std::optional<Hazard> hazard = hazard_at(step);
    if (hazard) {
      result.phase_losses.push_back(
          {patcher.map().functions[kernel].symbol, std::string(describe(*hazard))});
    }
    return hazard.has_value();
  };
  if (gives_up_at(0)) return;
  const KernelGraph graph(patcher.cubin().sm(), section, patcher.flow().at(section.index));
  std::vector<bool> barred(graph.steps.size());
  for (const uint32_t step : graph.walk.order) barred[step] = hazard_at(step).has_value();
  std::vector<PlannedPhase> planned = plan_phases(graph, barred);
  for (const PlannedPhase& phase : planned) {
    if (std::ranges::any_of(phase.entries, gives_up_at)) return;
  }

  phases::RoomForStamps room{.spills_at = [&](uint32_t step) {
    return patcher.spills_at(section.index, offset_of(step), needs);
  }};
  if (kind != ProbeKind::kPlain) room.registers = registers_for_stamps(patcher, section);
  for (const Site& site : section.sites) room.other_probes.insert(site.offset / kInstructionBytes);
  const std::map<uint32_t, SiteStamps> stamps = plan_stamps(graph, planned, room);

  const auto trees = trees_.find(section.index);
  const FrameTree* const inlined =
      trees != trees_.end() && trees->second[0].function == kernel ? trees->second.data() : nullptr;
  const auto first_frame = static_cast<uint32_t>(result.sites.frames.size());
  for (PlannedPhase& phase : planned) {
    const auto frame = static_cast<uint32_t>(result.sites.frames.size());
    const uint32_t named = phase.named_step * kInstructionBytes;
    if (inlined != nullptr) phase.facts.function = main_function(*inlined, phase.telling_steps);
    binary::SourceLine source =
        line_in(lines_.inline_stack(section.index, named), phase.facts.function);
    if (is_tritons_own(source)) source = line_calling_triton(inlined, phase.named_step);
    result.sites.frames.push_back(
        {.function = kernel,
         .parent = phase.parent == kNoIndex ? kNoFrame : first_frame + phase.parent,
         .offset = named,
         .symbol = phase.name,
         .call_file = source.file,
         .call_line = source.line});
    result.sites.phases[frame] = phase.facts;
    for (auto& [site, crossed, site_stamps] : sites) {
      if (is_call(site.kind) &&
          std::ranges::binary_search(phase.steps, site.offset / kInstructionBytes))
        site.frame = frame;
    }
    for (const uint32_t step : phase.entries) {
      sites.push_back(
          {.site = {SiteKind::kFrameChange, kernel, offset_of(step), kNoFunction, frame},
           .stamps = stamps.at(step)});
    }
  }
}

}  // namespace warpglass::instrument
