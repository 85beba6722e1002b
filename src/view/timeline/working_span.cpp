#include "view/timeline/working_span.h"

namespace warpglass::view {
namespace {

using TimeSpan = profile::timeline::Span;

struct WeighedGap : TimeSpan {
  double weight = 0;  // of each nanosecond
};

// The stretch with the greatest weight, where the time between the gaps weighs kWeightOfWork.
TimeSpan weightiest_stretch(const TimeSpan& whole, std::vector<WeighedGap> gaps) {
  constexpr double kWeightOfWork = 10;
  std::ranges::sort(gaps, {}, &WeighedGap::start_ns);
  gaps.push_back({{whole.end_ns, whole.end_ns}});
  TimeSpan best = whole;
  double best_weight = 0;
  double weight = 0;
  uint64_t start_ns = whole.start_ns;
  uint64_t now_ns = whole.start_ns;
  for (const WeighedGap& gap : gaps) {
    weight += kWeightOfWork * static_cast<double>(gap.start_ns - now_ns);
    if (weight > best_weight) best = {start_ns, gap.start_ns};
    best_weight = std::max(best_weight, weight);
    weight = std::max(weight + gap.weight * static_cast<double>(gap.duration_ns()), 0.0);
    now_ns = gap.end_ns;
    if (weight == 0) start_ns = now_ns;
  }
  return best;
}

}  // namespace

bool is_lost(const analysis::timeline::Gap& gap) {
  using enum analysis::timeline::GapCause;
  return gap.cause != kStartUp && gap.cause != kRecording && gap.own_ns() > gap.recording_ns;
}

TimeSpan working_span(const analysis::TimelineSummary& summary) {
  std::vector<std::vector<WeighedGap>> gaps(summary.uses.gpus.size());
  for (const analysis::timeline::Gap& gap : summary.uses.long_gaps) {
    if (summary.has_every_kernel)
      gaps[gap.gpu].push_back({{gap.start_ns, gap.end_ns}, is_lost(gap) ? 1.0 : -1.0});
  }
  TimeSpan all{UINT64_MAX, 0};
  for (size_t gpu = 0; gpu < gaps.size(); ++gpu) {
    if (summary.uses.gpus[gpu].busy_ns == 0) continue;
    const TimeSpan own = weightiest_stretch(summary.uses.gpus[gpu].span, std::move(gaps[gpu]));
    all = {std::min(all.start_ns, own.start_ns), std::max(all.end_ns, own.end_ns)};
  }
  if (all.end_ns <= all.start_ns) return {0, summary.model.end_ns};
  const uint64_t margin_ns = all.duration_ns() / 50;
  return {all.start_ns - std::min(all.start_ns, margin_ns), all.end_ns + margin_ns};
}

}  // namespace warpglass::view
