#include "analysis/compare/compared_metrics.h"

#include <algorithm>
#include <cmath>

namespace warpglass::analysis {
namespace {

using MetricWording = std::pair<std::string_view, std::string_view>;

constexpr auto kKeyMetrics = std::to_array<MetricWording>({
    {kDramFigure, "DRAM throughput, % of peak"},
    {kSmFigure, "SM throughput, % of peak"},
    {kOccupancyFigure, "achieved occupancy, %"},
    {"smsp__inst_executed.sum", "instructions, by warps"},
    {"dram__bytes_read.sum", "bytes read from DRAM"},
    {"dram__bytes_write.sum", "bytes written to DRAM"},
    {"launch__grid_size", "blocks"},
    {"launch__block_size", "threads in a block"},
    {"launch__registers_per_thread", "registers"},
});

// Applied in order to a name in which blanks stand for the underscores.
constexpr auto kMetricPhrases = std::to_array<MetricWording>({
    {" smsp  average warps issue stalled ", " warps stalled on "},
    {" per issue active ", ", per issue "},
    {" gpu  time ", " "},
    {" gpu  dram ", " DRAM "},
    {" dram  ", " DRAM "},
    {" lts  ", " L2 "},
    {" l1tex  ", " L1 "},
    {" sm  ", " SM "},
    {" smsp  ", " scheduler "},
    {" gpu  ", " GPU "},
    {" gpc  ", " GPU "},
    {"  ", " "},
    {" pipe lsu mem ", " "},
    {" shared mem ", " shared memory "},
    {" mem ", " "},
    {" sass ", " "},
    {" pred on ", " "},
    {" op ld ", " loads "},
    {" op st ", " stores "},
    {" op ", " "},
    {" t ", " "},
    {" inst ", " instructions "},
});

// The first that the part after the dot contains.
constexpr auto kMetricEndings = std::to_array<MetricWording>({
    {"pct_of_peak", ", % of peak"},
    {"pct", ", %"},
    {"peak_sustained", ", peak per cycle"},
    {"per_second", ", per second"},
    {"per_cycle", ", per cycle"},
    {"min", ", least"},
    {"max", ", most"},
});

std::string metric_words(std::string_view name) {
  std::string words = " " + std::string(name) + " ";
  std::ranges::replace(words, '_', ' ');
  for (const auto& [phrase, better] : kMetricPhrases) {
    for (size_t at = 0; (at = words.find(phrase)) != std::string::npos;)
      words.replace(at, phrase.size(), better);
  }
  return words.size() > 2 ? words.substr(1, words.size() - 2) : std::string(name);
}

double relative_move(const ComparedMetric& metric) {
  const double larger = std::max(std::abs(metric.before), std::abs(metric.after));
  return larger > 0 ? 100 * std::abs(metric.after - metric.before) / larger : 0;
}

// Any tiny count may double, so counts have a move only if they are key ones, or if so few were
// measured that the user will have asked for them.
double move_of(const ComparedMetric& metric, const std::vector<ComparedMetric>& keys,
               size_t count) {
  constexpr size_t kFewMetrics = 40;
  const auto is_copy_of = [&](const ComparedMetric& key) {
    return key.is_percentage() && key.before == metric.before && key.after == metric.after;
  };
  if (metric.name == kDurationMetric || (!metric.is_key() && std::ranges::any_of(keys, is_copy_of)))
    return 0;
  if (metric.is_percentage() && std::max(metric.before, metric.after) <= 100)
    return std::abs(metric.after - metric.before);
  return metric.is_key() || count <= kFewMetrics ? relative_move(metric) : 0;
}

}  // namespace

bool ComparedMetric::is_key() const {
  return std::ranges::count(kKeyMetrics, name, &MetricWording::first) != 0;
}

std::string ComparedMetric::label() const {
  for (const auto& [key, label] : kKeyMetrics) {
    if (key == name) return std::string(label);
  }
  const size_t dot = std::min(name.find('.'), name.size());
  if (name.starts_with("samples.") && name.ends_with("_pct"))
    return "samples: " + metric_words(name.substr(dot + 1, name.rfind('_') - dot - 1)) + ", %";
  std::string label = metric_words(name.substr(0, dot));
  for (const auto& [part, ending] : kMetricEndings) {
    if (name.find(part, dot) != std::string_view::npos) return label.append(ending);
  }
  return label;
}

std::vector<ComparedMetric> compare_metrics(const KernelSummary& before,
                                            const KernelSummary& after) {
  const MetricMeans now = after.metrics();
  std::vector<ComparedMetric> shared;
  std::vector<ComparedMetric> keys;
  for (const auto& [name, then] : before.metrics()) {
    const auto found = now.find(name);
    if (found == now.end()) continue;
    shared.push_back({name, then, found->second});
    if (shared.back().is_key()) keys.push_back(shared.back());
  }
  std::vector<ComparedMetric*> ranked;
  for (ComparedMetric& metric : shared) {
    metric.move = move_of(metric, keys, shared.size());
    ranked.push_back(&metric);
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const ComparedMetric* metric) {
    return std::pair(metric->move, relative_move(*metric));
  });
  for (size_t at = 0; at < ranked.size(); ++at) ranked[at]->rank = at + 1;
  return shared;
}

}  // namespace warpglass::analysis
