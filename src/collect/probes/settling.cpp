#include "collect/probes/settling.h"

#include <algorithm>
#include <cmath>

namespace warpglass::collect {
namespace {

constexpr uint32_t kFewestToSettle = 3;
constexpr uint32_t kMostToSettle = 32;
constexpr double kSettledError = 0.02;
constexpr uint32_t kFirstGap = 4;
constexpr uint32_t kLongestGap = 1024;
// A launch is unlike the others beyond both of these together.
constexpr double kSurprisingShare = 0.1;
constexpr double kSurprisingDeviations = 4;

}  // namespace

bool Settling::wants_launch() {
  if (left_of_gap_ == 0) return true;
  --left_of_gap_;
  return false;
}

bool Settling::is_surprised_by(const std::vector<uint64_t>& totals) const {
  for (size_t i = 0; i < series_.size(); ++i) {
    const auto [mean, squares] = series_[i];
    const double allowed =
        kSurprisingShare * mean + kSurprisingDeviations * std::sqrt(squares / (observed_ - 1));
    if (std::abs(static_cast<double>(totals[i]) - mean) > allowed) return true;
  }
  return false;
}

bool Settling::has_settled() const {
  if (observed_ < kFewestToSettle) return false;
  return observed_ >= kMostToSettle || std::ranges::all_of(series_, [&](const Series& each) {
           return std::sqrt(each.squares / (observed_ - 1) / observed_) <=
                  kSettledError * each.mean;
         });
}

void Settling::observe(const std::vector<uint64_t>& totals) {
  if (totals.size() != series_.size() || (gap_ > 0 && is_surprised_by(totals))) *this = {};
  series_.resize(totals.size());
  ++observed_;
  for (size_t i = 0; i < totals.size(); ++i) {
    const auto total = static_cast<double>(totals[i]);
    const double distance = total - series_[i].mean;
    series_[i].mean += distance / observed_;
    series_[i].squares += distance * (total - series_[i].mean);
  }
  if (gap_ > 0 || has_settled()) left_of_gap_ = gap_ = std::clamp(2 * gap_, kFirstGap, kLongestGap);
}

}  // namespace warpglass::collect
