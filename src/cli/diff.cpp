#include <charconv>
#include <cmath>

#include "analysis/wording.h"
#include "base/error.h"
#include "cli/output_check.h"
#include "cli/verbs.h"
#include "output/json_document.h"
#include "output/text/comparison_text.h"
#include "profile/launch_choice.h"

namespace warpglass::cli {
namespace {

constexpr int kSlowerThanAllowed = 3;

struct DiffOptions {
  std::string old_profile;
  std::string new_profile;
  std::string kernel;
  std::string new_kernel;
  std::vector<std::string> fail_above;  // a list, so that an empty value cannot pass for none
  std::vector<std::string> rules;
  bool json = false;
};

std::optional<double> allowed_growth(const std::vector<std::string>& given) {
  if (given.empty()) return std::nullopt;
  const std::string& text = given.back();
  double percent = -1;
  const std::string_view rest =
      std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  if (!std::isfinite(percent) || percent < 0 || (!rest.empty() && rest != "%")) {
    fail("--fail-above '{}' is no percentage, such as 5%", text);
  }
  return percent;
}

int judge_growth(const analysis::Comparison& comparison, double allowed) {
  int status = 0;
  size_t ignored = 0;
  for (const analysis::Excess& excess : comparison.slower_than(allowed)) {
    if (excess.is_noise) {
      ++ignored;
      continue;
    }
    status = kSlowerThanAllowed;
    tell_user(fmt::format("the {} changed by {}, and the limit is {}%", excess.subject,
                          output::change_text(excess.change_pct), allowed));
  }
  if (ignored != 0) {
    tell_user(fmt::format("ignored {} of over {}%, as within the noise or too small to matter",
                          analysis::counted(ignored, "change"), allowed));
  }
  return status;
}

int run_diff(const DiffOptions& options) {
  const std::optional<double> allowed = allowed_growth(options.fail_above);
  analysis::ComparisonScope scope{{options.kernel, profile::kernel_test(options.kernel)}};
  if (!options.new_kernel.empty()) {
    scope.twin = {options.new_kernel, profile::kernel_test(options.new_kernel, "--new-kernel")};
  }
  check_output("-", {options.old_profile, options.new_profile}, options.rules);
  const analysis::Report old_report(options.old_profile, options.rules);
  const analysis::Report new_report(options.new_profile, options.rules);
  const analysis::Comparison comparison = analysis::compare(old_report, new_report, scope);
  output::Sink sink;
  if (options.json) {
    output::write_json_document(comparison.notes, comparison.tables(), sink);
  } else {
    output::write_comparison(comparison, sink);
  }
  sink.finish();
  return allowed ? judge_growth(comparison, *allowed) : 0;
}

}  // namespace

void add_diff(CommandLine& command_line) {
  Verb verb = command_line.add_verb("diff", "Compare two profiles: times, counters, call trees");
  DiffOptions& options = verb.runs(run_diff);
  verb.text("OLD", "", options.old_profile, "A profile, or Nsight Compute's output").required();
  verb.text("NEW", "", options.new_profile, "Another, or the same with --new-kernel").required();
  verb.text("--kernel", "REGEX", options.kernel, "Compare only kernels whose name matches");
  verb.text("--new-kernel", "REGEX", options.new_kernel,
            "Compare OLD's --kernel with this kernel of NEW");
  verb.texts("--fail-above", "N%", options.fail_above,
             "Exit with status 3 if a total or a kernel's time grew by more than this");
  verb.texts("--rules", "DIR", options.rules, "Also apply the rules in DIR/*.toml");
  verb.flag("--json", options.json, "Print the notes and tables as JSON");
  verb.footer(
      "Examples:\n"
      "  warpglass diff before.wgp after.wgp\n"
      "  warpglass diff before.wgp after.wgp --kernel gemm --fail-above 5%");
}

}  // namespace warpglass::cli
