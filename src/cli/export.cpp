#include <fmt/ranges.h>

#include "analysis/tables.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/output_check.h"
#include "cli/verbs.h"
#include "format/settings.h"
#include "output/export/exports.h"

namespace warpglass::cli {
namespace {

struct ExportOptions {
  std::string profile;
  std::string format;
  std::string table;
  std::string output;
  std::vector<std::string> rules;
  std::string kernel;
  std::string launch;
  std::string threads;
  std::string time;
  std::string max_events;
};

// It is asked once for each warp, so it remembers its answers.
std::function<bool(const std::string&)> remembering(const format::KernelFilter& filter) {
  return [filter, answers = std::map<std::string, bool>()](const std::string& name) mutable {
    const auto [answer, is_new] = answers.try_emplace(name);
    if (is_new) answer->second = filter.selects(name);
    return answer->second;
  };
}

output::ExportRequest export_request(const ExportOptions& options) {
  output::ExportRequest request{
      .profile = options.profile,
      .output = options.output,
      .format = options.format,
      .table = options.table,
      .rule_folders = options.rules,
      .ranges = analysis::parse_ranges(options.launch, options.threads, options.time)};
  if (!options.kernel.empty()) {
    request.ranges.kernels = remembering(format::KernelFilter(options.kernel));
  }
  if (!options.max_events.empty()) {
    request.max_events = analysis::parse_event_limit(options.max_events);
  }
  output::check_export(request);
  return request;
}

int run_export(const ExportOptions& options) {
  output::ExportRequest request;
  try {
    request = export_request(options);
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
          "For csv, one of these (the default is functions, or for a timeline kernel_times): {}",
          fmt::join(analysis::table_names(), ", ")));
  verb.text("-o,--output", "PATH", options.output,
            "The file to write, or - for stdout, the default; for hpctoolkit, a folder");
  verb.texts("--rules", "DIR", options.rules, "Also apply the rules in DIR/*.toml");
  verb.text("--kernel", "REGEX", options.kernel, "Timelines of these kernels only");
  verb.text("--launch", "RANGE", options.launch,
            "Timelines of these launches only, named as in the report: 3, 3-5 or 0/1/3");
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
