#include "output/export/exports.h"

#include <set>

#include <ranges>

#include <algorithm>

#include "analysis/calls/threads.h"
#include "analysis/chosen_launches.h"
#include "analysis/job/job_sums.h"
#include "analysis/launches.h"
#include "analysis/tables.h"
#include "analysis/timeline/interval_tables.h"
#include "analysis/timeline/summary.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "output/export/csv.h"
#include "output/export/hpctoolkit.h"
#include "output/export/perfetto.h"
#include "output/export/perfetto_timeline.h"
#include "output/export/pprof.h"
#include "output/export/sqlite.h"
#include "output/json.h"

namespace warpglass::output {
namespace {

using analysis::CutSize;
using analysis::Report;
using analysis::TimelineCut;
using analysis::timeline::IntervalCut;
using Notes = std::vector<std::string>;

// Perfetto's page holds the whole trace in a browser tab; hpcviewer reads only what it draws.
constexpr CutSize kPerfettoLimit{32'768, 3'000'000};
constexpr CutSize kHpctoolkitLimit{250'000, 250'000'000};
constexpr CutSize kSqliteLimit{1'000'000, 5'000'000};
constexpr CutSize kSqliteIntervalLimit{0, 40'000'000};

CutSize limit_of(const ExportRequest& request, CutSize standard) {
  return request.max_events ? CutSize{*request.max_events, *request.max_events} : standard;
}

bool asks_for_a_part(const ExportRequest& request) {
  return !request.ranges.is_everything() || request.max_events.has_value();
}

bool is_of_intervals(const ExportRequest& request) {
  return request.table == "intervals" || request.table == "track_samples";
}

Report report_for(const ExportRequest& request) {
  return Report(request.profile, request.rule_folders, {.ranks = request.ranges.ranks});
}

std::vector<std::string> tables_of(const ExportRequest& request) {
  std::vector<std::string> names;
  for (const auto& name : std::views::split(request.table, ',')) {
    if (!name.empty()) names.emplace_back(name.begin(), name.end());
  }
  return names;
}

// With a comma, even after one name, each table gets a file in the folder.
bool is_to_folder(const ExportRequest& request) {
  return request.table.find(',') != std::string::npos;
}

bool has_calls(const Report& report) { return report.trace().tree.size() != 0; }

void require_calls(const Report& report, const ExportRequest& request) {
  if (has_calls(report)) return analysis::require_timed_match(report, request.ranges);
  fail("{} holds no traced calls, which this export needs.\n  {}", request.profile.string(),
       "Record with `warpglass record --calls`. --format sqlite or csv gives its other tables.");
}

bool has_timeline(const Report& report) { return !report.job().model().empty(); }

// --launch and --threads choose among traced threads; the other flags cut a timeline too.
void require_something_to_cut(const Report& report, const ExportRequest& request) {
  const analysis::Ranges& ranges = request.ranges;
  const bool names_threads = ranges.names_launches() || ranges.threads != analysis::Range();
  if (names_threads || !has_timeline(report)) return require_calls(report, request);
  analysis::require_timed_match(report, ranges);
}

// An interval is two events.
IntervalCut cut_intervals(const Report& report, const ExportRequest& request, CutSize standard,
                          Notes& notes) {
  const uint64_t events = limit_of(request, standard).events;
  IntervalCut cut(profile::timeline::timeline_of(report.profile), request.ranges,
                  events == UINT64_MAX ? events : events / 2);
  if (!cut.note().empty()) notes.push_back(cut.note());
  std::vector<analysis::LossRow> losses;
  analysis::add_timeline_losses(report.profile, losses);
  for (const analysis::LossRow& loss : losses) notes.push_back(loss.text);
  return cut;
}

Notes notes_on(const Report& report, const TimelineCut* cut = nullptr) {
  Notes notes = report.scope();
  if (const auto losses = report.losses_so_far(); !analysis::is_complete(losses)) {
    notes.push_back(fmt::format("The profile is incomplete. {}\n  `warpglass report` lists {}.",
                                losses[0].text, losses.size() == 1 ? "this" : "all losses"));
  }
  if (cut == nullptr) return notes;
  for (std::string& note : cut->notes()) notes.push_back(std::move(note));
  return notes;
}

void refuse_terminal(const Sink& sink, const ExportRequest& request) {
  if (!sink.is_terminal()) return;
  fail("will not write {} data to a terminal, since it is binary.\n  {}", request.format,
       "Name a file with -o, or use a pipe.");
}

Notes export_as_tables(const ExportRequest& request) {
  const auto write = [&](const analysis::Table& table) {
    std::error_code ignored;  // the sink names the cause
    if (is_to_folder(request)) std::filesystem::create_directory(request.output, ignored);
    Sink sink(is_to_folder(request)
                  ? request.output / fmt::format("{}.{}", table.name, request.format)
                  : request.output);
    request.format == "csv" ? write_csv(table, sink) : write_json_lines(table, sink);
    sink.finish();
  };
  if (!asks_for_a_part(request)) {
    return analysis::export_tables(request.profile, tables_of(request), write, request.rule_folders,
                                   request.ranges.ranks);
  }
  const Report report = report_for(request);
  if (is_of_intervals(request)) {
    require_something_to_cut(report, request);
    Notes notes = notes_on(report);
    const IntervalCut cut = cut_intervals(report, request, analysis::kNoCutLimit, notes);
    write(request.table == "intervals" ? analysis::timeline::intervals_table(only(cut))
                                       : analysis::timeline::track_samples_table(only(cut)));
    return notes;
  }
  require_calls(report, request);
  if (request.table == "threads") {
    write(analysis::threads_table(report, request.ranges));
    return notes_on(report);
  }
  const TimelineCut cut(report.profile, request.ranges, limit_of(request, analysis::kNoCutLimit));
  write(analysis::timeline_table(report, &cut));
  return notes_on(report, &cut);
}

Notes export_hpctoolkit(const ExportRequest& request) {
  HpctoolkitWriter writer(request.output);
  const Report report = report_for(request);
  require_calls(report, request);
  const TimelineCut cut(report.profile, request.ranges, limit_of(request, kHpctoolkitLimit));
  Notes notes = notes_on(report, &cut);
  if (!cut.notes().empty()) notes.emplace_back("The tree's totals are those of the whole profile.");
  writer.write(report, cut, notes);
  return notes;
}

// A launch's slice is two events.
std::vector<const profile::TracedLaunch*> launches_to_show(const Report& report,
                                                           const analysis::Ranges& ranges,
                                                           uint64_t max_events, Notes& notes) {
  std::vector<const profile::TracedLaunch*> launches;
  uint64_t count = 0;
  for (const profile::TracedLaunch& launch : report.trace().launches) {
    const uint64_t start_ns = analysis::start_in_profile(report.profile, launch.extent());
    const profile::WarpPlace place{.process = launch.process,
                                   .context = launch.context,
                                   .launch = launch.number,
                                   .kernel = launch.kernel};
    if (launch.records != 0 && ranges.has_launch_of(report.profile.code, place) &&
        ranges.time_ns.meets(start_ns, start_ns + launch.duration_ns()) &&
        ++count <= max_events / 2) {
      launches.push_back(&launch);
    }
  }
  if (count != launches.size()) {
    notes.push_back(fmt::format("The track of launches has only the first {} of {}.",
                                analysis::count_text(launches.size()),
                                analysis::count_text(count)));
  }
  return launches;
}

Notes export_perfetto(const ExportRequest& request) {
  Sink sink(request.output);
  refuse_terminal(sink, request);
  const Report report = report_for(request);
  require_something_to_cut(report, request);
  const CutSize limit = limit_of(request, kPerfettoLimit);
  std::optional<TimelineCut> cut;
  if (has_calls(report)) cut.emplace(report.profile, request.ranges, limit);
  Notes notes = notes_on(report, cut ? &*cut : nullptr);
  const auto launches = launches_to_show(report, request.ranges, limit.events, notes);
  const IntervalCut intervals = cut_intervals(report, request, kPerfettoLimit, notes);

  PerfettoPackets packets(sink);
  auto root = packets.add_track(PerfettoPackets::kNone, has_timeline(report) ? "Timeline" : "GPU");
  write_perfetto_notes(notes, request.ranges.time_ns.first, root, packets);
  write_perfetto_timeline(intervals, root, packets);
  if (cut) {
    if (has_timeline(report))
      root = packets.add_track(PerfettoPackets::kNone, "Traced calls, of another run");
    write_perfetto_calls(report, *cut, launches, root, packets);
  }
  sink.finish();
  return notes;
}

Notes export_pprof(const ExportRequest& request) {
  Sink sink(request.output);
  refuse_terminal(sink, request);
  const Report report = report_for(request);
  require_calls(report, request);
  Notes notes = notes_on(report);
  write_pprof(report, notes, sink);
  sink.finish();
  return notes;
}

Notes add_thread_tables(const Report& report, const ExportRequest& request, SqliteWriter& writer) {
  const CutSize limit = limit_of(request, kSqliteLimit);
  const TimelineCut cut(report.profile, request.ranges, limit);
  writer.add_timeline(analysis::timeline_table(report, &cut));
  Notes notes = notes_on(report, &cut);
  const uint64_t left_out =
      writer.add(analysis::threads_table(report, request.ranges), limit.threads);
  if (left_out != 0) {
    notes.push_back(fmt::format("The table `threads` stops at {}, and leaves out {}.",
                                analysis::counted(limit.threads, "row"),
                                analysis::count_text(left_out)));
  }
  return notes;
}

Notes export_sqlite(const ExportRequest& request) {
  SqliteWriter writer(request.output);
  const Report report = report_for(request);
  if (asks_for_a_part(request)) require_something_to_cut(report, request);
  for (const auto& table : report_tables(report, analysis::Reach::kViewer)) writer.add(table);
  Notes notes = has_calls(report) ? add_thread_tables(report, request, writer) : notes_on(report);
  const IntervalCut intervals = cut_intervals(report, request, kSqliteIntervalLimit, notes);
  writer.add(analysis::timeline::tracks_table(only(intervals)));
  writer.add(analysis::timeline::track_samples_table(only(intervals)));
  writer.add_intervals(analysis::timeline::intervals_table(only(intervals), true),
                       analysis::timeline::interval_names_table(intervals.timeline()));
  writer.add(analysis::declare_table<std::string>(
      {"export_notes", "It has the report's notes, and says what the export leaves out."},
      {COLUMN(text, row, "These sentences are one note.")}, [&](auto add) {
        add.all(notes);
        add.all(report.method());
      }));
  writer.finish();
  return notes;
}

Notes export_schema(const ExportRequest& request) {
  Sink sink(request.output);
  write_json_schema(sink);
  sink.finish();
  return {};
}

Notes export_ranks(const ExportRequest& request) {
  Sink sink(request.output);
  const profile::Profile profile =
      profile::open_profile(request.profile, profile::SourceLines::kSkip, request.ranges.ranks);
  for (const std::optional<uint32_t>& rank : profile.all_ranks()) {
    if (profile.ranks.has(rank)) sink.write(rank ? fmt::format("{}\n", *rank) : "none\n");
  }
  sink.finish();
  return {};
}

struct ExportFormat {
  std::string_view name;
  Notes (*run)(const ExportRequest&);
  const char* needed_output;  // an example; null if the format can go to stdout
};

constexpr std::array<ExportFormat, 8> kExportFormats{{{"csv", export_as_tables, nullptr},
                                                      {"hpctoolkit", export_hpctoolkit, "run.d"},
                                                      {"jsonl", export_as_tables, nullptr},
                                                      {"perfetto", export_perfetto, nullptr},
                                                      {"pprof", export_pprof, nullptr},
                                                      {"ranks", export_ranks, nullptr},
                                                      {"schema", export_schema, nullptr},
                                                      {"sqlite", export_sqlite, "run.sqlite"}}};

const ExportFormat& format_of(const ExportRequest& request) {
  for (const ExportFormat& format : kExportFormats) {
    if (format.name == request.format) return format;
  }
  fail("there is no format named '{}'", analysis::printable(request.format));
}

}  // namespace

std::vector<std::string> export_formats() {
  std::vector<std::string> names;
  names.reserve(kExportFormats.size());
  for (const ExportFormat& format : kExportFormats) names.emplace_back(format.name);
  return names;
}

void check_export(const ExportRequest& request) {
  const ExportFormat& format = format_of(request);
  if (format.needed_output != nullptr && is_standard_output(request.output)) {
    fail("--format {} cannot go to the standard output.\n  Name its path, as in `-o {}`.",
         format.name, format.needed_output);
  }
  const bool is_table = format.run == export_as_tables;
  if (!is_table && !request.table.empty()) fail("--table is for --format csv and jsonl only");
  if (is_to_folder(request) && is_standard_output(request.output))
    fail("several tables cannot go to the standard output.\n  Name a folder for them with -o.");
  if (format.name != "pprof" &&
      (!is_table || request.table == "timeline" || is_of_intervals(request)))
    return;
  if (request.table == "threads" ? request.max_events.has_value() : asks_for_a_part(request)) {
    fail(
        "this export has no timelines, which --kernel, --launch, --threads, --time and "
        "--max-events would cut");
  }
}

std::vector<std::string> export_profile(const ExportRequest& request) {
  return format_of(request).run(request);
}

}  // namespace warpglass::output
