#include "instrument/calls/call_probes.h"

#include "instrument/calls/channel_layout.h"
#include "instrument/calls/site_probe.h"

namespace warpglass::instrument {
namespace {

SiteProbe::Request completed(SiteProbe::Request request, const Site& site,
                             binary::Instruction original, const std::vector<Function>& functions) {
  if (site.kind == SiteKind::kFunctionEntry || site.kind == SiteKind::kExternalReturn ||
      site.kind == SiteKind::kFrameChange) {
    return request;
  }
  request.guard = {static_cast<uint8_t>(original.get(binary::field::kGuard))};
  request.second_guard = {static_cast<uint8_t>(original.get(binary::field::kSecondGuard))};
  request.awaited_scoreboards = static_cast<unsigned>(original.get(binary::field::kWaitMask));
  request.is_exit = site.kind == SiteKind::kExit;
  request.shifts_return = site.kind == SiteKind::kExternalCall;
  request.may_be_fatal =
      site.kind == SiteKind::kExternalCall && functions[site.callee].symbol == "__assertfail";
  return request;
}

}  // namespace

void add_call_probes(Patcher& patcher, const binary::CodeSection& section,
                     std::span<const SiteWithFrames> sites, std::span<const SiteFolding> foldings,
                     uint32_t first_site, const TraceSettings& settings) {
  const auto latest = std::make_shared<std::shared_ptr<SiteProbe>>();
  for (uint32_t index = 0; index < sites.size(); ++index) {
    const Site& site = sites[index].site;
    if (const std::optional<Stamp> stamp = sites[index].stamps.own) {
      patcher.insert(section.index, site.offset,
                     {.overlaps_program = true, .reads_predicates = false},
                     [stamp = *stamp](ProbeSite& place) {
                       place.code.start_reading_timer(stamp.time, stamp.scoreboard);
                     });
      continue;
    }
    const SiteProbe::Request request =
        completed({.site = first_site + index,
                   .kind = settings.kind,
                   .fold_group = settings.fold_group,
                   .folding = foldings[index],
                   .stamps = sites[index].stamps.written},
                  site, section.at(site.offset), patcher.map().functions);
    const auto emit_entry = [settings, request](ProbeSite& place) {
      emit_traced_entry(place, settings, request.site);
    };
    const auto emit = [latest, site, request](ProbeSite& place) {
      if (site.kind == SiteKind::kExternalReturn) {
        // The driver's functions have no probes, so they are made to return to this one.
        (*latest)->shift_return_address(place.start - site.offset - binary::kInstructionBytes);
      }
      *latest = std::make_shared<SiteProbe>(place, request);
      (*latest)->emit();
      place.out_of_line([probe = *latest] { probe->emit_out_of_line(); });
    };
    if (site.kind == SiteKind::kKernelEntry) {
      patcher.replace_entry(section.index, emit_entry, kThreadStateBytes);
    } else if (site.kind == SiteKind::kFrameChange) {
      ProbeNeeds needs = SiteProbe::needs(request);
      // An mbarrier's answer arrives in a predicate, and the wait for it is a phase of its own.
      needs.reads_predicates = !settings.has_phases;
      patcher.insert(section.index, site.offset, needs, emit);
    } else {
      patcher.insert_at_site(section.index, site, SiteProbe::needs(request), emit);
    }
  }
}

void add_untraced_entry(Patcher& patcher, const binary::CodeSection& kernel, ProbeKind kind) {
  patcher.replace_entry(
      kernel.index, [kind](ProbeSite& place) { emit_untraced_entry(place.code, kind); },
      kThreadStateBytes);
}

}  // namespace warpglass::instrument
