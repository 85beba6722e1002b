#include "profile/calls/code.h"

#include <algorithm>

#include "base/names.h"

namespace warpglass::profile {
namespace {

// Where a function begins with inlined code, the compiler may give only that code's line for its
// start. Its returns are its own, so they show when that has happened, and stand in.
std::vector<binary::SourceLine> definition_lines(const SiteTable& table,
                                                 const binary::LineTable& lines) {
  std::vector<binary::SourceLine> definitions(table.functions.size());
  for (size_t index = 0; index < definitions.size(); ++index) {
    const Function& function = table.functions[index];
    if (function.kind == FunctionKind::kExternal) continue;
    definitions[index] = lines.starting_line(function.section, function.offset);
  }
  for (const Site& site : table.sites) {
    binary::SourceLine& start = definitions[site.function];
    if (site.kind != SiteKind::kReturn || start.line == 0) continue;
    const auto end = lines.instruction_line(table.functions[site.function].section, site.offset);
    if (end.line != 0 && end.file != start.file) start = end;
  }
  return definitions;
}

}  // namespace

Code::Code() { intern({.name = "(unknown)", .external = true}); }

FunctionId Code::intern(SourceFunction function) {
  // The first line that has code differs between inlined copies, and no real function has this one.
  const uint32_t line =
      function.inlined || function.is_phase ? UINT32_MAX : function.definition.line;
  const auto [known, is_new] =
      function_ids_.try_emplace({function.name, function.definition.file, line}, functions_.size());
  if (is_new) {
    functions_.push_back(std::move(function));
  } else if (uint32_t& first = functions_[known->second].definition.line; function.inlined) {
    first = std::min(first, function.definition.line);
  }
  return known->second;
}

std::vector<CallSiteId> Code::add_frames(const SiteTable& table,
                                         const std::vector<FunctionId>& ids) {
  std::vector<CallSiteId> frames;
  frames.reserve(table.frames.size());
  for (const InlinedFrame& frame : table.frames) {
    const FunctionId real = ids[frame.function];
    const CallSiteId within = frame.parent == kNoFrame ? kNoCallSite : frames[frame.parent];
    const auto found = table.phases.find(static_cast<uint32_t>(frames.size()));
    const auto phase = found == table.phases.end() ? std::nullopt : std::optional(found->second);
    const FunctionId own = intern({.name = demangle(frame.symbol),
                                   .definition = {frame.file, frame.line},
                                   .inlined = !phase,
                                   .is_phase = phase.has_value()});
    const auto [known, is_new] = frame_ids_.try_emplace(
        {real, within, own, phase ? frame.offset : frame.call_line, phase}, call_sites_.size());
    if (is_new) {
      call_sites_.push_back({within == kNoCallSite ? real : call_sites_[within].inlined,
                             frame.offset - table.functions[frame.function].offset,
                             {frame.call_file, frame.call_line},
                             own,
                             within,
                             phase});
    }
    frames.push_back(known->second);
  }
  return frames;
}

std::vector<Probe> Code::add_module(const SiteTable& table, const binary::LineTable& lines) {
  const std::vector<binary::SourceLine> definitions = definition_lines(table, lines);
  std::vector<FunctionId> ids;
  ids.reserve(table.functions.size());
  for (const Function& function : table.functions) {
    ids.push_back(intern({demangle(function.symbol), definitions[ids.size()],
                          function.kind == FunctionKind::kExternal}));
  }

  const std::vector<CallSiteId> frames = add_frames(table, ids);
  std::set<uint32_t> with_phases;
  for (const auto& [frame, phase] : table.phases) with_phases.insert(table.frames[frame].function);
  has_phases_ = has_phases_ || !with_phases.empty();
  std::vector<Probe> probes;
  probes.reserve(table.sites.size());
  for (const Site& site : table.sites) {
    const Function& holder = table.functions[site.function];
    Probe& probe =
        probes.emplace_back(Probe{site.kind, holder.batch_size, holder.has_quick_probes,
                                  with_phases.contains(site.function), ids[site.function]});
    if (site.frame != kNoFrame) probe.frame = frames[site.frame];
    if (!is_call(site.kind)) continue;
    if (site.callee < ids.size()) probe.callee = ids[site.callee];
    const uint32_t offset = site.offset - holder.offset;
    const auto [known, is_new] =
        call_site_ids_.try_emplace({probe.function, offset}, call_sites_.size());
    if (is_new) {
      call_sites_.push_back(
          {probe.function, offset, lines.instruction_line(holder.section, site.offset)});
    }
    probe.call_site = known->second;
  }
  return probes;
}

void Code::fold(const std::string& symbol, bool inlined) {
  folded_.emplace(demangle(symbol), inlined);
}

void Code::apply_folding() {
  for (SourceFunction& function : functions_) {
    function.folded = !function.external && folded_.contains({function.name, function.inlined});
  }
  // A frame comes after the one that holds it.
  for (CallSite& site : call_sites_) {
    if (site.within == kNoCallSite || !functions_[call_sites_[site.within].inlined].folded)
      continue;
    site.caller = call_sites_[site.within].caller;
    site.within = call_sites_[site.within].within;
  }
}

Probe Code::with_folding(Probe probe) const {
  if (probe.frame != kNoCallSite && functions_[call_sites_[probe.frame].inlined].folded)
    probe.frame = call_sites_[probe.frame].within;
  probe.is_in_folded = functions_[probe.function].folded;
  probe.calls_folded = functions_[probe.callee].folded;
  return probe;
}

void ProcessProbes::apply_folding(const Code& code) {
  for (auto& [first_site, probes] : modules_) {
    for (Probe& probe : probes) probe = code.with_folding(probe);
  }
}

bool ProcessProbes::has_batches() const {
  return std::ranges::any_of(modules_, [](const auto& module) {
    return std::ranges::max(module.second, {}, &Probe::batch_size).batch_size > 1;
  });
}

bool ProcessProbes::has_quick_probes() const {
  return std::ranges::any_of(modules_, [](const auto& module) {
    return std::ranges::any_of(module.second, &Probe::is_quick);
  });
}

void ProcessProbes::add(uint32_t first_site, std::vector<Probe> probes) {
  if (!probes.empty()) modules_[first_site] = std::move(probes);
}

ModuleProbes ProcessProbes::module_near(uint32_t site) const {
  auto module = modules_.upper_bound(site);
  if (module == modules_.begin()) return {};
  --module;
  return {module->first, module->second};
}

}  // namespace warpglass::profile
