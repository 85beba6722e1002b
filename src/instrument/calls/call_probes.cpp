#include "instrument/calls/call_probes.h"

#include "instrument/calls/batch_probe.h"
#include "instrument/calls/channel_layout.h"
#include "instrument/calls/single_probe.h"

namespace warpglass::instrument {
namespace {

using Label = binary::Assembler::Label;

SiteProbe::Request request_for(const Site& site, uint32_t number, binary::Instruction original,
                               const std::vector<Function>& functions) {
  SiteProbe::Request request{number};
  if (site.kind == SiteKind::kFunctionEntry || site.kind == SiteKind::kExternalReturn ||
      site.kind == SiteKind::kFrameChange) {
    return request;
  }
  request.guard = {static_cast<uint8_t>(original.get(binary::field::kGuard))};
  request.second_guard = {static_cast<uint8_t>(original.get(binary::field::kSecondGuard))};
  request.ends_batch = ends_batch(site.kind);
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
    const SiteProbe::Request request =
        request_for(site, number++, section.at(site.offset), patcher.map().functions);
    const auto emit_entry = [settings, request](ProbeSite& place, Label resume) {
      emit_traced_entry(place, resume, settings, request.site);
    };
    const auto emit = [latest, site, settings, request](ProbeSite& place) {
      if (site.kind == SiteKind::kExternalReturn) {
        // The driver's functions have no probes, so they are made to return to this one.
        (*latest)->shift_return_address(place.start - site.offset - binary::kInstructionBytes);
      }
      if (settings.batched) {
        *latest = std::make_shared<BatchProbe>(place, settings.ring_slots, request);
      } else {
        *latest = std::make_shared<SingleProbe>(place, settings.ring_slots, request);
      }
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

void add_untraced_entry(Patcher& patcher, const binary::CodeSection& kernel, bool batched) {
  patcher.replace_entry(
      kernel.index,
      [batched](ProbeSite& place, Label) { emit_untraced_entry(place.code, batched); },
      kThreadStateBytes);
}

}  // namespace warpglass::instrument
