#include "cuda/metric_search.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/spelling.h"
#include "cuda/driver.h"

namespace warpglass::cuda {
namespace {

constexpr size_t kLongestMetricName = 256;

MetricNames nearest(const std::string& typed, const MetricNames& candidates) {
  return nearest_names(typed, candidates, typed.size() / 2);
}

MetricNames suggestions(const MetricCatalog& catalog, const std::string& name) {
  const std::string base = name.substr(0, name.find('.', name.find("__")));
  const std::string suffix = name.substr(base.size());
  const MetricNames& suffixes = catalog.suffixes(base);
  if (!suffixes.empty()) {
    MetricNames found = nearest(suffix, suffixes);
    if (found.empty()) return {base};
    for (std::string& each : found) each.insert(0, base);
    return found;
  }
  MetricNames found = nearest(base, catalog.base_names());
  for (std::string& each : found) {
    if (catalog.can_measure(each + suffix)) each += suffix;
  }
  return found;
}

MetricNames usual_forms(const MetricCatalog& catalog, const std::string& name) {
  if (catalog.can_measure(name) || catalog.can_count_per_sm(name)) return {name};
  for (const MetricNames& suffixes :
       std::initializer_list<MetricNames>{{".sum", ".avg", ".min", ".max"},
                                          {".avg.pct_of_peak_sustained_elapsed"},
                                          {name.ends_with("_rate") ? ".pct" : ".ratio"}}) {
    if (!catalog.can_measure(name + suffixes[0])) continue;
    MetricNames forms;
    for (const std::string& suffix : suffixes) forms.push_back(name + suffix);
    return forms;
  }
  return {};
}

}  // namespace

MetricNames split_metric_names(const std::string& list) {
  std::string spaced = list;
  std::replace(spaced.begin(), spaced.end(), ',', ' ');
  std::istringstream words(spaced);
  MetricNames names;
  for (std::string name; words >> name;) {
    if (name.size() > kLongestMetricName) {
      fail("a metric's name has at most {} characters", kLongestMetricName);
    }
    names.push_back(name);
  }
  if (names.empty()) fail("name a metric, such as dram__bytes_read.\n  See `warpglass metrics`.");
  return names;
}

MetricNames expand_metric(const MetricCatalog& catalog, const std::string& name) {
  MetricNames forms = usual_forms(catalog, name);
  if (!forms.empty()) return forms;
  if (name.starts_with("launch__") || name.starts_with("device__")) {
    fail("{} is no counter.\n  Facts of the launch and the device are always recorded.", name);
  }
  if (name.ends_with(kPerSmSuffix)) {
    const MetricNames near = nearest(name, catalog.per_sm_names());
    fail(
        "CUPTI does not give {} for each SM. It does so only for counts of instructions and their "
        "accesses.\n  {}`warpglass metrics per_sm` lists them. A hardware counter has .avg, .min "
        "and .max over the SMs.",
        name.substr(0, name.size() - kPerSmSuffix.size()),
        near.empty() ? "" : fmt::format("Did you mean {}? ", near[0]));
  }
  const MetricNames near = suggestions(catalog, name);
  fail("{} has no metric {}.\n  {}To search, use `warpglass metrics WORDS`.", catalog.chip(), name,
       near.empty() ? "" : fmt::format("Did you mean {}? ", fmt::join(near, " or ")));
}

MetricNames search_metrics(const MetricCatalog& catalog, const std::vector<std::string>& words) {
  MetricNames names = catalog.base_names();
  for (const std::string& name : catalog.per_sm_names()) names.push_back(name);
  std::sort(names.begin(), names.end());
  std::erase_if(names, [&](const std::string& name) {
    const auto description = catalog.describe(name);
    const std::string text = lower_case(name + ' ' + (description ? description->text : ""));
    return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
      // A whole name, copied from a report, finds its metric.
      const std::string stem = word.substr(0, word.find('.', word.find("__")));
      return text.find(lower_case(stem)) == std::string::npos;
    });
  });
  return names;
}

std::vector<std::string> chips_present() {
  std::vector<std::string> chips;
  try {
    check(driver().cuInit(0), "start CUDA");
    for (const Gpu& gpu : all_gpus()) {
      const std::string chip = chip_of_device(gpu.device);
      if (std::find(chips.begin(), chips.end(), chip) == chips.end()) chips.push_back(chip);
    }
  } catch (const Error&) {
    return chips;  // `warpglass doctor` gives the cause
  }
  return chips;
}

void check_metric_names(const MetricNames& names) {
  std::vector<std::string> chips = chips_present();
  if (chips.empty()) {
    chips = known_chips();
    std::stable_partition(chips.begin(), chips.end(), [](auto& chip) { return chip == "GH100"; });
  }
  MetricNames unknown = names;
  for (const std::string& chip : chips) {
    const MetricCatalog catalog(chip);
    std::erase_if(unknown, [&](auto& name) { return !usual_forms(catalog, name).empty(); });
    if (unknown.empty()) return;
  }
  expand_metric(MetricCatalog(chips.at(0)), unknown[0]);
}

}  // namespace warpglass::cuda
