#include "analysis/report.h"

#include "base/error.h"
#include "cli/launch_flags.h"
#include "cli/output_check.h"
#include "cli/verbs.h"
#include "output/json.h"
#include "output/sarif.h"
#include "output/text/text.h"
#include "output/text/text_advice.h"

namespace warpglass::cli {
namespace {

struct ReportOptions {
  std::string profile;
  std::vector<std::string> rules;
  LaunchFlags launches;
  bool json = false;
  bool editor = false;
  bool sarif = false;
};

int run_report(const ReportOptions& options) {
  if (int{options.json} + int{options.editor} + int{options.sarif} > 1)
    fail("choose one of --json, --editor and --sarif");
  const std::optional<profile::LaunchChoice> choice = options.launches.choice();
  if (!choice) return kUsageError;
  check_output("-", {options.profile}, options.rules);
  const analysis::Report report(options.profile, options.rules, *choice);
  output::Sink sink;
  if (options.json) {
    output::write_json(report, sink);
  } else if (options.editor) {
    output::write_for_editor(report, sink);
  } else if (options.sarif) {
    output::write_sarif(report, sink);
  } else {
    output::write_text(report, sink);
  }
  sink.finish();
  return 0;
}

}  // namespace

void add_report(CommandLine& command_line) {
  Verb verb = command_line.add_verb(
      "report", "Explain a profile: advice, time by kernel, verdicts, call tree");
  ReportOptions& options = verb.runs(run_report);
  verb.text("PROFILE", "", options.profile,
            "A folder written by `warpglass record`, or ncu's output; - is stdin")
      .required();
  options.launches.add_to(verb, "Report only");
  verb.flag("--json", options.json, "Print the advice and the tables as JSON");
  verb.flag("--editor", options.editor, "Print only losses and advice, each as FILE:LINE: message");
  verb.flag("--sarif", options.sarif, "Print the same as SARIF, for editors and code review");
  verb.texts("--rules", "DIR", options.rules, "Also apply the rules in DIR/*.toml");
  verb.footer(
      "Examples:\n"
      "  warpglass report run.wgp\n"
      "  warpglass report run.wgp --kernel gemm --launch 3-5\n"
      "  warpglass report run.wgp --json > run.json\n"
      "  ncu --set full ./app | warpglass report -\n"
      "  vim -q <(warpglass report run.wgp --editor)");
}

}  // namespace warpglass::cli
