#include <fmt/format.h>

#include <algorithm>

#include "analysis/kernel_labels.h"
#include "analysis/phases/phase_report.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

constexpr double kNotableExposure = 0.10;
constexpr double kFullPipeline = 0.85;
constexpr double kNotableBufferWait = 0.5;

// The phases that one cure would hide.
struct Exposure {
  double share = 0;
  const PhaseRow* worst = nullptr;

  void add(const PhaseRow& row) {
    share += *row.exposed_share;
    if (worst == nullptr || row.exposed_share > worst->exposed_share) worst = &row;
  }
};

struct Exposures {
  Exposure copies, plain_loads, computing, epilogue;
};

Exposure* cause_of(const profile::Code& code, const PhaseRow& row, Exposures& all) {
  const auto is_in = [&](PhaseKind stage) {
    return group_around(code, row.id, stage) != profile::kNoCallSite;
  };
  if (is_in(PhaseKind::kEpilogue)) return &all.epilogue;
  uint32_t deeds = 0;  // of the innermost loop that multiplies
  for (PhaseId loop = row.id; (deeds & deed::kMultiply) == 0;) {
    loop = group_around(code, loop, PhaseKind::kLoop);
    if (loop == profile::kNoCallSite) return nullptr;
    deeds = code.call_site(loop).phase->deeds;
  }
  const PhaseKind kind = row.facts().kind;
  if (kind == PhaseKind::kAwaitData || kind == PhaseKind::kAwaitCopies) return &all.copies;
  if (is_in(PhaseKind::kPrologue)) return nullptr;
  if (kind == PhaseKind::kCompute) return &all.computing;
  // Warps that share what they load also wait for the slowest one's loads, at a barrier.
  const bool loads = kind == PhaseKind::kAwaitLoads || kind == PhaseKind::kLoad ||
                     (kind == PhaseKind::kAwaitBarrier && (deeds & deed::kLoad) != 0);
  return loads && (deeds & deed::kCopy) == 0 ? &all.plain_loads : nullptr;
}

// The share of its time that the role which does so most waits for a free buffer.
double buffer_wait(const KernelPhases& kernel) {
  double most = 0;
  for (const Role& role : kernel.roles) {
    double share = 0;
    for (const PhaseRow& row : role.phases) {
      if (row.facts().kind == PhaseKind::kAwaitBuffer) share += row.share;
    }
    most = std::max(most, share);
  }
  return most;
}

// In a persistent kernel, the blocks with fewer tiles leave their SMs idle.
void add_uneven_tiles(const KernelPhases& kernel, std::vector<Finding>& findings) {
  const double idle = kernel.kernel->lanes.sm_idle.value_or(0);
  if (idle < kNotableExposure || !kernel.multiplying_share) return;
  const auto& launches = kernel.kernel->totals->longest;
  if (std::ranges::any_of(launches, [](const auto& one) { return one.waves.size() > 1; })) return;
  const std::vector<LoopRow>& loops = kernel.roles[0].loops;
  const auto tiles = std::ranges::find_if(loops, [&](const LoopRow& outer) {
    return std::ranges::any_of(loops, [&](const LoopRow& inner) {
      return inner.site->within == outer.id && (inner.site->phase->deeds & deed::kMultiply) != 0;
    });
  });
  if (tiles == loops.end() || !tiles->iterations) return;
  const PhaseSum& counts = *tiles->iterations;
  if (counts.fewest_entries == counts.most_entries) return;
  findings.push_back({.kind = kUnevenTiles,
                      .kernel = kernel.kernel->name,
                      .share = idle,
                      .text = fmt::format(
                          "In {}, SMs stand idle for {} of the time, and a block has {} to {}. Try "
                          "smaller tiles, or splitting the last ones among the blocks (stream-K).",
                          short_name(kernel.kernel->name), percent_text(idle),
                          count_text(counts.fewest_entries), counted(counts.most_entries, "tile")),
                      .source = tiles->site->source});
}

}  // namespace

std::vector<Finding> find_phase_findings(const profile::Code& code, const KernelPhases& kernel) {
  Exposures all;
  for (const Role& role : kernel.roles) {
    for (const PhaseRow& row : role.phases) {
      Exposure* const cause = row.exposed_share ? cause_of(code, row, all) : nullptr;
      if (cause != nullptr) cause->add(row);
    }
  }
  std::vector<Finding> findings;
  const std::string_view name = kernel.kernel->name;
  const auto add = [&](std::string_view kind, const Exposure& cause, std::string_view doing,
                       std::string_view cure) {
    if (cause.share < kNotableExposure) return;
    findings.push_back(
        {.kind = kind,
         .kernel = name,
         .function = cause.worst->function,
         .share = cause.share,
         .text = fmt::format("In {}, the tensor cores may stand idle for up to {} of the time, "
                             "while the warps that multiply {}. {}",
                             short_name(name), percent_text(cause.share), doing, cure),
         .source = cause.worst->site->source});
  };
  const double waits_for_buffer = buffer_wait(kernel);
  add("pipeline_starved", all.copies, "wait for data",
      waits_for_buffer >= kNotableBufferWait
          ? "The warps that load mostly wait for a free buffer, so try more stages."
          : "Try starting the loads sooner, with more stages or less other work in the warps that "
            "load, or larger tiles, which need fewer bytes for each product.");
  add("pipeline_missing", all.plain_loads, "load their own operands",
      "Pipeline the loop: copy the next tiles with cp.async or TMA while this one is multiplied. "
      "In Triton, set num_stages to 2 or more.");
  const bool is_softmax = all.computing.worst != nullptr &&
                          (all.computing.worst->facts().deeds & deed::kExponentiate) != 0;
  add("pipeline_without_overlap", all.computing,
      is_softmax ? "compute a softmax or other exponentials" : "do other work in their loop",
      "Try starting the next product before that work, or letting two groups of warps take turns.");
  add("pipeline_idle_in_epilogue", all.epilogue, "are in their epilogue",
      "Try two groups of warps that take turns on tiles, two blocks on an SM, or asynchronous "
      "stores.");
  add_uneven_tiles(kernel, findings);
  std::ranges::stable_sort(findings, std::greater{}, &Finding::share);
  if (kernel.multiplying_share >= kFullPipeline && waits_for_buffer >= kNotableBufferWait) {
    findings.push_back(
        {"pipeline_full", name, "", std::nullopt,
         fmt::format(
             "The pipeline of {} is full: products run for {} of the time, and the warps "
             "that load wait for a free buffer for {} of theirs. More stages will not help.",
             short_name(name), percent_text(*kernel.multiplying_share),
             percent_text(waits_for_buffer))});
  }
  return findings;
}

}  // namespace warpglass::analysis
