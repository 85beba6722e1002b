#include "instrument/calls/call_probes.h"

#include "instrument/calls/channel_layout.h"
#include "instrument/calls/site_probe.h"

namespace warpglass::instrument {
namespace {

SiteProbe::Request request_for(const Site& site, uint32_t number, binary::Instruction original,
                               const std::vector<Function>& functions, bool is_quick) {
  SiteProbe::Request request{number, is_quick};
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
                     const std::vector<Site>& sites, uint32_t first_site,
                     const TraceSettings& settings) {
  const auto latest = std::make_shared<std::shared_ptr<SiteProbe>>();
  uint32_t number = first_site;
  for (const Site& site : sites) {
    const SiteProbe::Request request = request_for(site, number++, section.at(site.offset),
                                                   patcher.map().functions, settings.is_quick);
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
      patcher.insert(section.index, site.offset, SiteProbe::needs(request), emit);
    } else {
      patcher.insert_at_site(section.index, site, SiteProbe::needs(request), emit);
    }
  }
}

void add_untraced_entry(Patcher& patcher, const binary::CodeSection& kernel, bool is_quick) {
  patcher.replace_entry(
      kernel.index, [is_quick](ProbeSite& place) { emit_untraced_entry(place.code, is_quick); },
      kThreadStateBytes);
}

}  // namespace warpglass::instrument
