#include "view/page/scope_notes.h"

#include "analysis/notes.h"
#include "analysis/timeline/summary.h"

namespace warpglass::view {

std::vector<ScopeNote> scope_by_kind(const analysis::Report& report) {
  std::map<std::string_view, std::vector<std::string>> by_kind{
      {"calls", analysis::scope_notes(report.profile)},
      {"counters", summed_notes(report.diagnoses(), analysis::NoteKind::kWhyNoVerdict)}};
  add_timeline_scope(report.part<analysis::TimelineSummary>(), report.profile, by_kind["timeline"]);
  std::vector<ScopeNote> notes;
  for (const std::string& text : report.scope()) {
    notes.push_back({"scope", text});
    for (const auto& [kind, texts] : by_kind) {
      if (std::ranges::count(texts, text) != 0) notes.back().kind = kind;
    }
  }
  return notes;
}

std::vector<std::string> caveats_of(const analysis::Report& report, std::string_view kind) {
  std::vector<std::string> caveats;
  for (const ScopeNote& note : scope_by_kind(report)) {
    if (note.kind == kind || note.kind == "scope") caveats.emplace_back(note.text);
  }
  if (!analysis::is_complete(report.losses()))
    caveats.push_back("The profile is incomplete. " + report.losses()[0].text);
  return caveats;
}

}  // namespace warpglass::view
