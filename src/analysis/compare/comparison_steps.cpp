#include "analysis/compare/comparison_steps.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/python/python_report.h"

namespace warpglass::analysis {
namespace {

using python::PythonReport, python::Step, python::typical;

std::map<std::string_view, double> operator_times(const PythonReport& side, bool in_step) {
  std::map<timeline::NameId, double> totals;
  for (const python::OperatorSum& sum : side.operators) {
    if (!sum.origin().is_trial) totals[sum.origin().op] += static_cast<double>(sum.gpu_ns);
  }
  std::map<std::string_view, double> times;
  for (const auto& total : totals) {
    const auto typical_ns = side.typical_operators.find(total.first);
    const double ns = !in_step ? total.second
                      : typical_ns != side.typical_operators.end()
                          ? python::median_of(typical_ns->second)
                          : 0;
    if (ns > 0) times[side.model.names[total.first]] = ns;
  }
  return times;
}

ComparedTotal step_time(const PythonReport& before, const PythonReport& after) {
  constexpr double kGpuNoise = 0.02;
  ComparedTotal total{"step", "time of a typical step", typical(before.steps, &Step::own_ns),
                      typical(after.steps, &Step::own_ns)};
  const double spread_ns = typical(before.steps, [&](const Step& step) {
    return std::abs(static_cast<double>(step.own_ns()) - total.old_ns);
  });
  const double idle_ns = std::max(total.old_ns - typical(before.steps, &Step::gpu_ns), 0.0);
  total.noise_ns = spread_ns + kGpuNoise * total.old_ns + kHostNoise * idle_ns;
  return total;
}

}  // namespace

void add_steps_and_operators(const Report& old_report, const Report& new_report,
                             Comparison& comparison) {
  const auto& before = old_report.part<PythonReport>();
  const auto& after = new_report.part<PythonReport>();
  if (before.groups.empty() || after.groups.empty()) return;
  comparison.has_steps = !before.steps.empty() && !after.steps.empty();
  std::map<std::string_view, ComparedOperator> operators;
  for (const auto& [name, ns] : operator_times(before, comparison.has_steps))
    operators[name] = {name, ns};
  for (const auto& [name, ns] : operator_times(after, comparison.has_steps))
    operators[name] = {name, operators[name].old_ns, ns};
  for (const auto& [name, pair] : operators) comparison.operators.push_back(pair);
  std::ranges::stable_sort(comparison.operators, std::greater(), [](const ComparedOperator& pair) {
    return std::abs(pair.new_ns - pair.old_ns);
  });
  if (!comparison.has_steps) return;
  if (before.steps_in_process != after.steps_in_process && !comparison.totals.empty()) {
    comparison.totals.clear();
    comparison.notes.push_back(
        fmt::format("The runs have {} and {} steps, so only their steps' times are compared.",
                    before.steps_in_process, after.steps_in_process));
  }
  comparison.totals.push_back(step_time(before, after));
}

}  // namespace warpglass::analysis
