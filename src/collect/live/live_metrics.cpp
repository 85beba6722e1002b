#include "collect/live/live_metrics.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cuda/verdict_metrics.h"

namespace warpglass::collect {
namespace {

// The first two say whether the GPU did anything.
constexpr size_t kTellingMetrics = 2;
constexpr size_t kNeededMetrics = 4;
// Refreshing DRAM and the like stay below this.
constexpr double kIdleDramPercent = 0.1;

uint16_t as_hundredths(double percent) {
  return percent > 0 ? static_cast<uint16_t>(std::lround(std::min(percent, 600.0) * 100)) : 0;
}

}  // namespace

LiveMetrics::LiveMetrics(const std::string& chip)
    : catalog_(chip, cuda::MetricCatalog::Use::kOverTime) {
  std::vector<cuda::MetricChoices> wanted = cuda::sampled_verdict_metrics(catalog_);
  cuda::MetricNames first_choices;
  for (cuda::MetricChoices& choices : wanted) {
    std::erase_if(choices, [this](const cuda::MetricPlan::Formulas& choice) {
      return !catalog_.can_measure(choice.begin()->second.numerator);
    });
    if (!choices.empty()) first_choices.push_back(choices[0].begin()->second.numerator);
  }
  const bool all_fit = try_to_add(first_choices);
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (const cuda::MetricPlan::Formulas& choice : wanted[i]) {
      const auto& [name, formula] = *choice.begin();
      if (!all_fit && !try_to_add({formula.numerator})) continue;
      stored_.push_back(name);
      factors_.push_back(formula.factor);
      break;
    }
    if (i < kNeededMetrics && stored_.size() <= i) {
      fail("CUPTI cannot sample the DRAM and the SMs of {}. Use --counters", chip);
    }
  }
  counted_.emplace_back(format::kLiveClock);
}

bool LiveMetrics::try_to_add(const cuda::MetricNames& names) {
  cuda::MetricNames all = counted_;
  all.insert(all.end(), names.begin(), names.end());
  all.emplace_back(format::kLiveClock);
  cuda::MetricCatalog::Configuration configuration = catalog_.configure(all);
  if (configuration.passes != 1) return false;
  counted_.assign(all.begin(), all.end() - 1);
  configuration_ = std::move(configuration.image);
  return true;
}

LiveMetrics LiveMetrics::duplicate() const {
  LiveMetrics copy = *this;
  copy.catalog_ = cuda::MetricCatalog(catalog_.chip(), cuda::MetricCatalog::Use::kOverTime);
  return copy;
}

void LiveMetrics::evaluate(ByteView image, size_t index, format::LiveSample& sample) const {
  const auto rest = counted_.begin() + kTellingMetrics;
  std::vector<double> values = catalog_.evaluate(image, index, {counted_.begin(), rest});
  if (!(values[0] >= kIdleDramPercent) && !(values[1] > 0)) return;
  for (const double value : catalog_.evaluate(image, index, {rest, counted_.end()})) {
    values.push_back(value);
  }
  for (size_t i = 0; i < stored_.size(); ++i) {
    sample.shares.push_back(as_hundredths(values[i] * factors_[i]));
  }
  const double mhz = values.back() / 1e6;
  sample.sm_mhz = mhz > 0 && mhz < UINT16_MAX ? std::lround(mhz) : 0;
}

}  // namespace warpglass::collect
