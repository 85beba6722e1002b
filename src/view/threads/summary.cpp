#include "view/threads/summary.h"

#include <fmt/format.h>

#include "format/fields.h"
#include "view/page/document.h"
#include "view/page/scope_notes.h"
#include "view/page/table_json.h"

namespace warpglass::view {
namespace {

std::vector<ViewableLaunch> viewable_launches(const profile::Trace& trace) {
  std::map<FunctionId, const profile::TracedLaunch*> longest;
  for (const profile::TracedLaunch& launch : trace.launches) {
    const profile::TracedLaunch*& known = longest[launch.kernel];
    if (known == nullptr || launch.duration_ns() > known->duration_ns()) known = &launch;
  }
  std::vector<ViewableLaunch> launches;
  for (const profile::TracedLaunch& launch : trace.launches) {
    if (launch.records == 0) continue;
    if (launches.size() >= TableJson::kMaxRows && longest[launch.kernel] != &launch) continue;
    launches.push_back({launch.extent(), launch.kernel, launch.threads, launch.records});
  }
  std::ranges::stable_sort(launches, std::greater(), &ViewableLaunch::duration_ns);
  return launches;
}

}  // namespace

std::string ViewableLaunch::key() const {
  return fmt::format("{}.{}.{}", extent.process, extent.context, extent.number);
}

Summary summarize(const analysis::Report& report, const analysis::Report* baseline) {
  Summary summary{.slots = assign_slots(report.profile.code, report.kernels()),
                  .launches = viewable_launches(report.trace()),
                  .caveats = caveats_of(report, "calls")};
  summary.document = make_document(report, baseline, summary);
  return summary;
}

void list_fields(auto& field, format::Is<Summary> auto& summary) {
  field(summary.document, summary.caveats);
  field.packed(summary.slots);
  field.packed(summary.launches);
}

Bytes encode(const Summary& summary) { return format::encode_fields(summary); }

Summary decode_summary(ByteView bytes) { return format::decode_fields<Summary>(bytes); }

}  // namespace warpglass::view
