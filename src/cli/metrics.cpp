#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/files.h"
#include "cli/verbs.h"
#include "cuda/metric_search.h"

namespace warpglass::cli {
namespace {

struct MetricsOptions {
  std::vector<std::string> words;
  std::string chip;
};

std::string chosen_chip(std::string chip) {
  const std::vector<std::string> known = cuda::known_chips();
  if (chip.empty()) {
    const std::vector<std::string> present = cuda::chips_present();
    if (!present.empty()) return present[0];
    tell_user("there is no GPU here, so these are the metrics of GH100. --chip names another.");
    return "GH100";
  }
  for (char& letter : chip) letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  if (std::find(known.begin(), known.end(), chip) == known.end()) {
    fail("CUPTI knows no chip {}.\n  An H100 is GH100, and an A100 GA100. It knows {}.", chip,
         fmt::join(known, ", "));
  }
  return chip;
}

int run_metrics(const MetricsOptions& options) {
  const cuda::MetricCatalog catalog(chosen_chip(options.chip));
  const cuda::MetricNames found = cuda::search_metrics(catalog, options.words);
  if (found.empty()) {
    const bool is_a_name =
        options.words.size() == 1 && options.words[0].find("__") != std::string::npos;
    if (is_a_name) cuda::expand_metric(catalog, options.words[0]);  // for its suggestions
    fail("no metric of {} has the words '{}'", catalog.chip(), fmt::join(options.words, " "));
  }
  std::string text;
  for (const std::string& name : found) {
    const auto about = catalog.describe(name).value_or(cuda::MetricCatalog::Description{});
    text += fmt::format("{:<56} {:<12} {}\n", name, about.unit, about.text);
  }
  if (options.words.size() == 1 && !catalog.suffixes(options.words[0]).empty()) {
    const std::string& name = options.words[0];
    text += fmt::format("\nPasses for {}: {}. Its suffixes:\n  {}\n", name,
                        catalog.configure(cuda::expand_metric(catalog, name)).passes,
                        fmt::join(catalog.suffixes(name), "\n  "));
  }
  OutputFile out("");
  out.write(view_of(text));
  out.finish();
  return 0;
}

}  // namespace

void add_metrics(CommandLine& command_line) {
  Verb verb = command_line.add_verb("metrics", "List and search what `record --metrics` can read");
  MetricsOptions& options = verb.runs(run_metrics);
  verb.texts("words", "WORD", options.words,
             "Only metrics with all of these in their name or description");
  verb.text("--chip", "CHIP", options.chip, "Such as GH100; by default that of the first GPU");
  verb.footer(
      "Examples:\n"
      "  warpglass metrics dram bytes\n"
      "  warpglass metrics --chip GA100 sm__throughput\n"
      "  warpglass metrics per_sm");
}

}  // namespace warpglass::cli
