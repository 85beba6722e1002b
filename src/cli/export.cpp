#include <fmt/ranges.h>

#include "analysis/tables.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/launch_flags.h"
#include "cli/output_check.h"
#include "cli/verbs.h"
#include "output/export/exports.h"

namespace warpglass::cli {
namespace {

struct ExportOptions {
  std::string profile;
  std::string format;
  std::string table;
  std::string output;
  std::vector<std::string> rules;
  LaunchFlags launches;
  std::string threads;
  std::string time;
  std::string max_events;
};

output::ExportRequest export_request(const ExportOptions& options,
                                     const profile::LaunchChoice& choice) {
  output::ExportRequest request{
      .profile = options.profile,
      .output = options.output,
      .format = options.format,
      .table = options.table,
      .rule_folders = options.rules,
      .ranges = analysis::parse_ranges(choice, options.threads, options.time)};
  if (!options.max_events.empty()) {
    request.max_events = analysis::parse_event_limit(options.max_events);
  }
  output::check_export(request);
  return request;
}

int run_export(const ExportOptions& options) {
  const std::optional<profile::LaunchChoice> choice = options.launches.choice();
  if (!choice) return kUsageError;
  output::ExportRequest request;
  try {
    request = export_request(options, *choice);
  } catch (const Error& error) {
    tell_user(error.what());
    return kUsageError;
  }
  check_output(options.output, {options.profile}, options.rules);
  remove_drafts_on_signals();
  for (const std::string& note : output::export_profile(request)) tell_user(note);
  return 0;
}

}  // namespace

void add_export(CommandLine& command_line) {
  Verb verb = command_line.add_verb("export", "Write a profile's data for other tools");
  ExportOptions& options = verb.runs(run_export);
  verb.text("PROFILE", "", options.profile,
            "A folder written by `warpglass record`, or Nsight Compute's output")
      .required();
  verb.text("--format", "FORMAT", options.format, "The format to write")
      .required()
      .one_of(output::export_formats());
  verb.text(
      "--table", "NAME", options.table,
      fmt::format(
          "For csv and jsonl, one of these (the default is functions, or for a "
          "timeline kernel_times), or several with commas, for a file each in the folder of -o: {}",
          fmt::join(analysis::table_names(), ", ")));
  verb.text("-o,--output", "PATH", options.output,
            "The file to write, or - for stdout, the default; for hpctoolkit, a folder");
  verb.texts("--rules", "DIR", options.rules, "Also apply the rules in DIR/*.toml");
  options.launches.add_to(verb, "Timelines only of");
  verb.text("--threads", "RANGE", options.threads,
            "Timelines of these threads of each launch only: 7, 0-1023 or 1024-");
  verb.text("--time", "RANGE", options.time,
            "Timelines in this time only, from the first record: 0-200us or 1.5ms-");
  verb.text("--max-events", "N", options.max_events,
            "Timelines stop at this many events, or `all`; each format has its own default");
  verb.footer(
      "Examples:\n"
      "  warpglass export run.wgp --format csv --table launches\n"
      "  warpglass export run.wgp --format perfetto --time 2s-3s -o run.pftrace\n"
      "  warpglass export run.wgp --format sqlite -o run.sqlite");
}

}  // namespace warpglass::cli
