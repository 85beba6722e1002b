#include "cuda/metric_plan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.h"
#include "cuda/metric_search.h"
#include "cuda/verdict_metrics.h"

namespace warpglass::cuda {
namespace {

MetricNames counters_of(const MetricPlan::Formulas& formulas) {
  std::set<std::string> names;
  for (const auto& [stored, formula] : formulas) {
    names.insert(formula.numerator);
    if (!formula.denominator.empty()) names.insert(formula.denominator);
  }
  return {names.begin(), names.end()};
}

// The built-in rules name these for the chips that have such a unit, and do without elsewhere.
bool is_of_some_chips_only(const std::string& name) {
  return std::ranges::any_of(std::array{"sm__ops_path_tensor_", "_gmma", "_imc_miss"},
                             [&](const char* part) { return name.find(part) != name.npos; });
}

}  // namespace

MetricPlan::MetricPlan(MetricCatalog catalog, const format::MetricRequest& request, Passes passes)
    : catalog_(std::move(catalog)) {
  MetricNames exact;
  if (!request.full.empty() && passes == Passes::kAsNeeded) {
    exact = request.full;
    for (const auto& [name, formula] : clock_metrics()) exact.push_back(name);
    exact.emplace_back("dram__cycles_elapsed.avg.per_second");
  } else if (request.verdict) {
    add_verdict_set();
  }
  for (const std::string& name : request.named) {
    if (name.ends_with(kPerSmSuffix)) continue;  // another run counts those
    try {
      for (const std::string& form : expand_metric(catalog_, name)) exact.push_back(form);
    } catch (const Error&) {
      skipped_.push_back(name);
    }
  }
  Formulas more;
  for (const std::string& name : exact) {
    if (const std::string here = name_on_chip(catalog_, name); catalog_.can_measure(here)) {
      more[name] = {here};
    } else if (!is_of_some_chips_only(name) && std::ranges::count(skipped_, name) == 0) {
      skipped_.push_back(name);
    }
  }
  if (passes == Passes::kOne) {
    for (const auto& formula : more) try_to_add({formula}, 1);
    if (formulas_.empty()) try_to_add(clock_metrics(), 1);
  } else if (!more.empty()) {
    try_to_add(more, UINT32_MAX);
  }
  if (formulas_.empty()) fail("{} has none of these metrics", catalog_.chip());
  if (!request.verdict) try_to_add(clock_metrics(), configuration_.passes);
}

void MetricPlan::add_verdict_set() {
  std::vector<MetricChoices> wanted = verdict_metrics(catalog_);
  Formulas first_choices;
  for (MetricChoices& choices : wanted) {
    std::erase_if(choices, [this](const Formulas& choice) { return !is_known(choice); });
    if (!choices.empty()) first_choices.insert(choices[0].begin(), choices[0].end());
  }
  if (try_to_add(first_choices, 1)) return;
  for (const MetricChoices& choices : wanted) {
    for (const Formulas& choice : choices) {
      if (try_to_add(choice, 1)) break;
    }
  }
}

bool MetricPlan::is_known(const Formulas& formulas) const {
  const MetricNames names = counters_of(formulas);
  return std::all_of(names.begin(), names.end(),
                     [this](const std::string& name) { return catalog_.can_measure(name); });
}

bool MetricPlan::try_to_add(const Formulas& more, uint32_t passes) {
  Formulas all = more;
  all.insert(formulas_.begin(), formulas_.end());
  MetricNames names = counters_of(all);
  MetricCatalog::Configuration configuration = catalog_.configure(names);
  if (configuration.passes > passes) return false;
  formulas_ = std::move(all);
  counted_ = std::move(names);
  configuration_ = std::move(configuration);
  return true;
}

MetricNames MetricPlan::stored() const {
  MetricNames names;
  for (const auto& [name, formula] : formulas_) names.push_back(name);
  return names;
}

std::map<std::string, double> MetricPlan::evaluate(ByteView image, size_t range) const {
  const std::vector<double> values = catalog_.evaluate(image, range, counted_);
  const auto value_of = [&](const std::string& name) {
    return values[std::lower_bound(counted_.begin(), counted_.end(), name) - counted_.begin()];
  };
  std::map<std::string, double> results;
  for (const auto& [stored, formula] : formulas_) {
    const double divisor = formula.denominator.empty() ? 1 : value_of(formula.denominator);
    const double value = formula.factor * value_of(formula.numerator) / divisor;
    results[stored] = std::isfinite(value) ? value : std::nan("");
  }
  return results;
}

}  // namespace warpglass::cuda
