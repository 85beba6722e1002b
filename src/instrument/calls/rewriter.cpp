#include "instrument/calls/rewriter.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "binary/flow/code_map.h"
#include "instrument/calls/call_probes.h"
#include "instrument/calls/quick_choice.h"
#include "instrument/inlining/frame_sites.h"
#include "instrument/patching/safety.h"
#include "instrument/patching/twin_code.h"

namespace warpglass::instrument {
namespace {

void check_is_rewritable(const binary::Cubin& cubin) {
  if (cubin.elf().header().e_type != ET_EXEC) {
    fail("it is not linked yet.\n  Link it first, with `nvcc -dlink -cubin`.");
  }
  if (std::ranges::count(cubin.symbols(), kControlVariable, &binary::Symbol::name) > 0) {
    fail("it has Warpglass's probes already.\n  Use the original.");
  }
}

// Any kernel may call a shared function, so one unsafe part rules out all kernels.
std::string why_shared_code_is_unsafe(const binary::Architecture& arch,
                                      const binary::CodeMap& map) {
  if (!map.has_shared_functions()) return "";
  for (const binary::CodeSection& section : map.sections) {
    const std::string reason =
        section.is_kernel ? why_entry_is_unsafe(arch, section) : why_sites_are_unsafe(section);
    if (reason.empty()) continue;
    return fmt::format("it shares code with {}, and there {}",
                       demangle(map.functions[section.first_function].symbol), reason);
  }
  return "";
}

// Whether each section gets probes.
std::vector<bool> choose_sections(const binary::Architecture& arch, const binary::CodeMap& map,
                                  const RewriteOptions& options,
                                  std::vector<SkippedKernel>& skipped) {
  const std::string shared_reason = why_shared_code_is_unsafe(arch, map);
  std::vector<bool> chosen(map.sections.size());
  bool any_kernel = false;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const binary::CodeSection& section = map.sections[i];
    const std::string& symbol = map.functions[section.first_function].symbol;
    if (!section.is_kernel || !options.selects_kernel(symbol)) continue;
    std::string reason = why_entry_is_unsafe(arch, section);
    if (reason.empty()) reason = why_sites_are_unsafe(section);
    if (reason.empty()) reason = shared_reason;
    if (!reason.empty()) skipped.push_back({symbol, reason});
    chosen[i] = reason.empty();
    any_kernel = any_kernel || reason.empty();
  }
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (!map.sections[i].is_kernel) chosen[i] = any_kernel;
  }
  return chosen;
}

// Calls can be traced without it, so its failure only costs the inlined functions, and speed.
binary::ModuleFlow flow_for_calls(ByteView bytes, const binary::CodeMap& map,
                                  const std::vector<uint32_t>& probed, const FrameSites& frames,
                                  const RewriteOptions& options, RewrittenCubin& result) {
  const std::vector<uint32_t>& with_frames = frames.sections();
  std::set<uint32_t> wanted(with_frames.begin(), with_frames.end());
  if (options.probes != ProbeKind::kPlain) {
    wanted.merge(sections_worth_analysing(map, probed, wanted));
  }
  try {
    if (!wanted.empty()) return options.read_flow(bytes, {wanted.begin(), wanted.end()});
  } catch (const Error& error) {
    if (options.trace_phases) {
      result.phase_losses.push_back({"", error.what()});
    } else if (!with_frames.empty()) {
      result.inlining_losses.push_back({"", error.what()});
    }
  }
  return {};
}

// A pointer from another module could lead a traced warp into the original code. And the driver's
// lists of instructions name only the original's, which is known to do no harm only where it has
// run.
bool keeps_original(const binary::Cubin& cubin, const binary::CodeMap& map,
                    const RewriteOptions& options) {
  return options.keep_original && options.trace_calls && !map.may_share_with_other_modules() &&
         binary::architecture(cubin.sm()).run_on_hardware;
}

// For one section, whose sites are numbered from `first_site`. Returns the stamps' registers.
std::set<uint8_t> note_stamps(std::span<const SiteWithFrames> sites, uint32_t first_site,
                              RewrittenCubin& result) {
  std::set<uint8_t> registers;
  std::map<uint32_t, uint32_t> numbers;  // by offset
  for (uint32_t index = 0; index < sites.size(); ++index) {
    const std::optional<Stamp>& stamp = sites[index].stamps.own;
    if (!stamp) continue;
    numbers[stamp->offset] = first_site + index;
    registers.insert(stamp->time.number);
  }
  for (uint32_t index = 0; index < sites.size(); ++index) {
    for (const Stamp& stamp : sites[index].stamps.written)
      result.stamped_sites[first_site + index].push_back(numbers.at(stamp.offset));
  }
  return registers;
}

// The probes of sections that share a fold group. This adds that to `settings`, and the twins'
// starts.
void trace_group(Patcher& patcher, const std::vector<const binary::CodeSection*>& sections,
                 TraceSettings settings, bool has_twins, const RewriteOptions& options,
                 const FrameSites& frames, RewrittenCubin& result) {
  std::vector<SiteWithFrames> sites;
  std::vector<size_t> starts{0};
  for (const binary::CodeSection* section : sections) {
    std::ranges::move(frames.sites_of(patcher, *section, settings.kind, result),
                      std::back_inserter(sites));
    starts.push_back(sites.size());
    result.sites.functions[section->first_function].has_quick_probes =
        section->is_kernel && settings.kind != ProbeKind::kPlain;
  }
  const auto first_site = options.first_site + static_cast<uint32_t>(result.sites.sites.size());
  if (first_site + sites.size() > kSiteLimit) {
    fail("the program has more than {} places to probe.\n  Choose kernels with --kernel.",
         kSiteLimit);
  }
  FoldGroup group{options.first_fold_group + static_cast<uint32_t>(result.fold_groups.size()),
                  first_site};
  const auto wish_for = [&](const FoldGroup::Member& member) {
    const bool can_fold =
        group.number < kMostFoldGroups && !options.trace_phases &&
        settings.kind >= (member.is_inlined ? ProbeKind::kQuick : ProbeKind::kCounting);
    return can_fold ? options.wish_for(member) : FoldWish::kKeep;
  };
  const std::vector<SiteFolding> foldings =
      plan_folding(patcher.map(), result.sites.frames, sites, wish_for, group);
  if (!group.members.empty()) {
    settings.fold_group = group.number;
    result.fold_groups.push_back(std::move(group));
  }
  for (size_t i = 0; i < sections.size(); ++i) {
    const size_t count = starts[i + 1] - starts[i];
    if (has_twins) settings.twin_start = twin_start(*sections[i]);
    const auto own_sites = std::span(sites).subspan(starts[i], count);
    const auto own_first = first_site + static_cast<uint32_t>(starts[i]);
    settings.stamp_registers = note_stamps(own_sites, own_first, result);
    add_call_probes(patcher, *sections[i], own_sites, std::span(foldings).subspan(starts[i], count),
                    own_first, settings);
  }
  for (const SiteWithFrames& each : sites) result.sites.sites.push_back(each.site);
}

void trace_calls(Patcher& patcher, const std::vector<bool>& chosen, bool has_twins,
                 const RewriteOptions& options, const FrameSites& frames, RewrittenCubin& result) {
  const binary::CodeMap& map = patcher.map();
  const uint32_t control_symbol = patcher.cubin().add_variable(kControlVariable);
  const bool is_shared = map.has_shared_functions();
  const std::map<uint32_t, ProbeKind> kinds = choose_probe_kinds(patcher, options.probes);
  std::vector<std::vector<const binary::CodeSection*>> groups;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const binary::CodeSection& section = map.sections[i];
    if (chosen[i]) {
      (is_shared && !groups.empty() ? groups.back() : groups.emplace_back()).push_back(&section);
    } else if (is_shared && !has_twins) {
      add_untraced_entry(patcher, section, kinds.at(section.index));
    }
  }
  for (const auto& sections : groups) {
    trace_group(patcher, sections,
                {control_symbol, kinds.at(sections[0]->index), options.trace_phases}, has_twins,
                options, frames, result);
  }
}

}  // namespace

RewrittenCubin rewrite_cubin(ByteView bytes, const RewriteOptions& options) {
  binary::Cubin cubin(bytes);
  check_is_rewritable(cubin);
  const binary::Architecture& arch = binary::architecture(cubin.sm());
  const binary::CodeMap map = map_code(cubin);
  RewrittenCubin result{.sites = {.first_site = options.first_site}};
  const std::vector<bool> chosen = choose_sections(arch, map, options, result.skipped);
  std::vector<uint32_t> sections;
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i]) sections.push_back(map.sections[i].index);
  }
  if (sections.empty()) return result;

  result.sites.functions = map.functions;
  const FrameSites frames(bytes, map, sections, options);
  const binary::ModuleFlow flow =
      options.add_probes ? options.read_flow(bytes, sections)
                         : flow_for_calls(bytes, map, sections, frames, options, result);
  cubin.remove_portable_code();
  Patcher patcher(cubin, map, flow);
  const bool gets_twins = keeps_original(cubin, map, options);
  if (options.trace_calls) trace_calls(patcher, chosen, gets_twins, options, frames, result);
  if (options.add_probes) options.add_probes(patcher, sections);
  result.counts = patcher.finish(gets_twins);
  if (gets_twins) {
    // The entry probe, which is in the twin, chooses the side.
    const auto to_twin = [](const Gate& gate) {
      gate.code.jump_to_offset(twin_start(gate.section));
    };
    pair_with_original(binary::Cubin(bytes), map, {sections.begin(), sections.end()}, to_twin,
                       cubin);
  }
  result.image = cubin.elf().serialize();
  return result;
}

}  // namespace warpglass::instrument
