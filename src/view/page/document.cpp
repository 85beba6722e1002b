#include "view/page/document.h"

#include <fmt/ranges.h>

#include <set>

#include "analysis/compare/comparison.h"
#include "analysis/job/job_sums.h"
#include "analysis/kernel_labels.h"
#include "analysis/probes/probe_report.h"
#include "analysis/tables.h"
#include "analysis/wording.h"
#include "profile/source/sources.h"
#include "view/page/scope_notes.h"
#include "view/page/table_json.h"
#include "view/timeline/shown_timeline.h"
#include "view/timeline/track_list.h"
#include "view/timeline/working_span.h"

namespace warpglass::view {
namespace {

using analysis::Report;

std::string name_of(const Report& report) {
  const std::filesystem::path whole =
      std::filesystem::absolute(report.profile.path).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

// Each kind of recording runs the program anew, and each pass of a replayed program has a file too.
size_t count_launchers(const Report& report) {
  std::set<uint32_t> traced;
  std::set<uint32_t> measured;
  for (const auto& launch : report.trace().launches) traced.insert(launch.process);
  for (const auto& launch : report.profile.measurements.launches) measured.insert(launch.process);
  const auto timed = static_cast<size_t>(std::ranges::count_if(
      shown_timeline(report).processes,
      [](const auto& process) { return process.file != profile::timeline::kNone; }));
  const size_t most = std::max<size_t>(report.profile.processes_of_program(), 1);
  return std::max(timed, std::min(std::max(traced.size(), measured.size()), most));
}

void visit_run(const Report& report, const Report* baseline, const RowVisitor& visit) {
  const auto& processes = report.profile.processes;
  std::set<std::string_view> devices;
  for (const auto& process : processes) {
    for (const auto& [id, context] : process.contexts) devices.insert(context.device_name);
  }
  for (const auto& launch : report.profile.measurements.launches)
    devices.insert(launch.device_name);
  for (const auto& gpu : shown_timeline(report).gpus) devices.insert(gpu.name);
  devices.erase("");
  visit({name_of(report), baseline != nullptr ? name_of(*baseline) : "",
         fmt::to_string(fmt::join(report.profile.command(), " ")),
         fmt::to_string(fmt::join(devices, ", ")), count_launchers(report),
         analysis::is_complete(report.losses())});
}

void visit_notes(const Report& report, const analysis::Comparison& comparison,
                 const RowVisitor& visit) {
  for (const ScopeNote& note : scope_by_kind(report)) visit({note.kind, note.text});
  if (is_large_job(report)) {
    visit({"scope",
           "This job is too large for one timeline, so its launches, allocations and steps are not "
           "listed here. Open a rank from the page Ranks."});
  }
  for (const auto& [kind, notes] :
       {std::pair("method", &report.method()), std::pair("diff", &comparison.notes)}) {
    for (const std::string& note : *notes) visit({std::string_view(kind), note});
  }
}

// Traced functions have their own ids. Those that only other recordings name get later ones.
void visit_names(const Report& report, const analysis::Comparison& comparison,
                 const std::vector<Slot>& slots, const TrackList& timeline,
                 const RowVisitor& visit) {
  const auto& labels = timeline.kernel_labels();
  std::set<std::string_view> known;
  const auto add = [&](uint64_t id, std::string_view name, Slot slot,
                       const binary::SourceLine& source, bool inlined, bool folded) {
    known.insert(name);
    const auto label = labels.find(name);
    visit({id, name,
           label != labels.end() ? label->second : analysis::short_name(name, kShortNameWidth),
           uint64_t{slot}, cell_if(source.line != 0, source.file),
           cell_if(source.line != 0, source.line), inlined, folded});
  };
  for (FunctionId id = 0; id < slots.size(); ++id) {
    const profile::SourceFunction& function = report.profile.code.function(id);
    if (slots[id] != kOtherSlot || (function.folded && !function.inlined))
      add(id, function.name, slots[id], function.definition, function.inlined, function.folded);
  }
  uint64_t next_id = slots.size();
  const auto add_other = [&](std::string_view name) {
    if (!known.contains(name)) add(next_id++, name, kOtherSlot, {}, false, false);
  };
  for (const auto& launch : report.profile.measurements.launches) add_other(launch.kernel);
  for (const analysis::SourcePage& page : report.sources().pages) {
    add_other(page.kernel);
    for (const analysis::SourcePlace& place : page.places) add_other(place.function);
  }
  for (const auto& sums : report.part<analysis::ProbeReport>().sums()) add_other(sums.kernel->name);
  for (const auto& [name, label] : labels) add_other(name);
  for (const std::string_view name : report.job().kernel_names()) add_other(name);
  for (const auto& kernel : comparison.kernels) {
    add_other(kernel.name());
    if (kernel.before) add_other(kernel.before->name);
    for (const analysis::ComparedNode& node : kernel.tree) {
      add_other(node.function);
      if (node.sides[0]) add_other(node.old_function);
    }
  }
}

void visit_longest_launches(const Report& report, const Summary& summary, const RowVisitor& visit) {
  std::set<FunctionId> seen;
  for (const ViewableLaunch& launch : summary.launches) {
    if (seen.insert(launch.kernel).second)
      visit({report.profile.code.function(launch.kernel).name, launch.key()});
  }
}

// Only the files that some table names.
void visit_sources(const Report& report, const TableJson& json, const RowVisitor& visit) {
  const profile::Sources sources = profile::load_sources(report.profile.path);
  for (const auto& [path, file] : sources.files) {
    if (json.has_text(path))
      visit({path, cell_if(file.has_text(), file.text), profile::source_caveat(sources, path)});
  }
}

}  // namespace

std::string make_document(const Report& report, const Report* baseline, const Summary& summary) {
  const analysis::Comparison comparison =
      baseline != nullptr ? analysis::compare(*baseline, report) : analysis::Comparison();
  const TrackList timeline(shown_timeline(report));
  TableJson json;
  json.add({"run",
            {"name", "baseline", "command", "device", "processes", "complete"},
            [&](const RowVisitor& visit) { visit_run(report, baseline, visit); }});
  json.add({"notes", {"kind", "text"}, [&](const RowVisitor& visit) {
              visit_notes(report, comparison, visit);
            }});
  json.add({"palette", {"rgb"}, [](const RowVisitor& visit) {
              for (const uint64_t colour : kPalette) visit({colour});
            }});
  json.add({"names",
            {"id", "name", "short", "slot", "file", "line", "inlined", "folded"},
            [&](const RowVisitor& visit) {
              visit_names(report, comparison, summary.slots, timeline, visit);
            }});
  json.add({"longest_launches", {"kernel", "key"}, [&](const RowVisitor& visit) {
              visit_longest_launches(report, summary, visit);
            }});
  // The tree has only names, which the static functions of two files may share.
  json.add({"node_functions", {"function"}, [&](const RowVisitor& visit) {
              for (NodeId node = 0; node < report.trace().tree.size(); ++node)
                visit({report.trace().tree[node].function});
            }});
  json.add(timeline.table());
  json.add({"working_span", {"start", "end"}, [&](const RowVisitor& visit) {
              const auto [start_ns, end_ns] =
                  working_span(report.part<analysis::TimelineSummary>());
              visit({start_ns, end_ns});
            }});
  json.add({"job", {"ranks"}, [&](const RowVisitor& visit) {
              if (const size_t ranks = count_ranks(report); ranks > 1) visit({ranks});
            }});
  for (analysis::Table& table : report_tables(report, analysis::Reach::kViewer)) {
    // Even to count these rows would take the reading of every rank.
    if (is_large_job(report) && (table.name == "allocations" || table.name == "steps")) continue;
    if (is_large_job(report)) table.bulk_rows = nullptr;
    json.add_table(table);
  }
  for (const auto& table : comparison.tables()) json.add_table(table);
  json.add({"sources", {"file", "text", "caveat"}, [&](const RowVisitor& visit) {
              visit_sources(report, json, visit);
            }});
  return json.text();
}

}  // namespace warpglass::view
