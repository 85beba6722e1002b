#include "instrument/probes/probe_placer.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace warpglass::instrument {

std::vector<ProbePlacer::ProbePoint> ProbePlacer::points_in(const binary::CodeSection& section,
                                                            uint32_t wanted) const {
  constexpr uint32_t kStep = binary::kInstructionBytes;
  const binary::SectionFlow& flow = patcher_.flow().at(section.index);
  std::set<uint32_t> entries;
  for (const Function& function : patcher_.map().functions) {
    if (function.section == section.index) entries.insert(std::max(function.offset, section.entry));
  }
  std::vector<ProbePoint> points;
  const auto add = [&](uint32_t offset, const Trigger& trigger) {
    if ((trigger.where & wanted) != 0)
      points.push_back({{section.index, offset, trigger.instructions}, trigger});
  };
  for (const binary::BasicBlock& block : flow.blocks) {
    if (!block.reachable) continue;
    if (entries.contains(block.begin)) {
      add(block.begin, {block.begin == section.entry && section.is_kernel ? where::kKernelEntry
                                                                          : where::kFunctionEntry});
    }
    for (uint32_t at = block.begin, run_end = at; at < block.end; at += kStep) {
      if (at == run_end) {
        while (run_end + kStep < block.end && !regroups_lanes(flow.at(run_end))) run_end += kStep;
        run_end += kStep;
        add(at, {where::kBasicBlock, (run_end - at) / kStep});
      }
      for (const Trigger& trigger : triggers_at(flow.at(at), wanted)) add(at, trigger);
    }
  }
  return points;
}

const ProbePlacer::Code& ProbePlacer::code_for(const ProbeFile& file, const ProbeFile::Probe& probe,
                                               const Trigger& trigger) {
  auto known = codes_.find({&probe, trigger});
  if (known != codes_.end()) return known->second;
  Code code{file.specialize(probe, trigger)};
  code.needs = needs_of(code.steps);
  return codes_[{&probe, trigger}] = std::move(code);
}

// The same lanes pass each instruction of a block, so its probe may stand before any of them.
uint32_t ProbePlacer::cheapest_offset(const ProbedSpan& span, const ProbeNeeds& needs) const {
  uint32_t best = span.offset;
  unsigned fewest = UINT32_MAX;
  for (uint32_t i = 0; i < span.instructions && fewest > 0; ++i) {
    const uint32_t offset = span.offset + i * binary::kInstructionBytes;
    if (patcher_.hazard_at(span.section, offset, needs)) continue;
    const unsigned spills = patcher_.spills_at(span.section, offset, needs);
    if (spills < fewest) best = offset;
    fewest = std::min(fewest, spills);
  }
  return best;
}

std::string ProbePlacer::insert(const ProbePoint& point, const Code& code, const StepLinks& links) {
  const ProbedSpan& span = point.span;
  const binary::SectionFlow& flow = patcher_.flow().at(span.section);
  if (point.trigger.where == where::kFunctionEntry &&
      !flow.blocks[flow.block_at(span.offset)].predecessors.empty()) {
    return "a loop starts at the function's first instruction";
  }
  const auto emit = [&code, links](ProbeSite& site) { encode_steps(code.steps, links, site); };
  const uint32_t offset = span.instructions > 1 ? cheapest_offset(span, code.needs) : span.offset;
  const auto hazard = (point.trigger.where & (where::kAfterBarrier | where::kAfterWait)) != 0
                          ? patcher_.insert_after(span.section, offset, code.needs, emit)
                          : patcher_.insert(span.section, offset, code.needs, emit);
  return hazard ? std::string(describe(*hazard)) : "";
}

void ProbePlacer::place(const binary::CodeSection& section, const ProbedPart* earlier,
                        ProbedPart& part) {
  part.files.resize(files_.size());
  uint32_t tables_offset = part.slot_offset + kFirstTableOffset;
  for (size_t i = 0; i < files_.size(); ++i) {
    const ProbeFile& file = files_[i];
    FileSites& sites = part.files[i];
    const size_t first = earlier != nullptr ? earlier->files[i].spans.size() : 0;
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> numbers;  // by offset and length
    for (const ProbeFile::Probe& probe : file.probes()) {
      for (const ProbePoint& point : points_in(section, probe.where)) {
        const auto [number, is_new] = numbers.try_emplace(
            {point.span.offset, point.span.instructions}, first + sites.spans.size());
        if (is_new) sites.spans.push_back(point.span);
        if (number->second >= kMostProbeSites)
          fail("a kernel has more than {} places to probe", kMostProbeSites);
        const Code& code = code_for(file, probe, point.trigger);
        if (code.steps.code.steps.empty()) continue;
        const std::string reason =
            insert(point, code, {number->second, tables_symbol_, tables_offset});
        if (!reason.empty()) ++sites.skipped[reason];
      }
    }
    tables_offset += file.figures().size() * sizeof(FigureTable);
  }
}

}  // namespace warpglass::instrument
