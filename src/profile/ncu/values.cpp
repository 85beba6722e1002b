#include "profile/ncu/values.h"

#include <cmath>

#include "base/error.h"

namespace warpglass::profile {
namespace {

// Nsight Compute scales these, so that their numbers mean nothing alone.
bool needs_unit(std::string_view metric) {
  const auto has = [&](std::string_view part) { return metric.find(part) != metric.npos; };
  if (has("pct") || has(".ratio") || metric.starts_with("derived") || has("device__")) return false;
  return has("time_duration") || has("dram__bytes") || has("launch__shared_mem") ||
         has("cycles_elapsed.avg.per_second");
}

std::string values_text(size_t count) {
  return fmt::format("{} {}", count, count == 1 ? "value" : "values");
}

}  // namespace

uint32_t NcuValues::metric_index(const std::string& name) {
  const auto [known, is_new] = indexes_.try_emplace(name, indexes_.size());
  if (is_new) names_.push_back(known->first);
  if (names_.size() > kMaxMetrics) fail("it names more than {} metrics", kMaxMetrics);
  return known->second;
}

void NcuValues::check_size(size_t launches) const {
  if (launches * names_.size() <= kMaxValues) return;
  fail("its launches times its metrics are more than {}", kMaxValues);
}

void NcuValues::note(Trouble& trouble, const Cell& cell) const {
  if (trouble.count++ != 0) return;
  trouble.first = fmt::format("\"{}\" for {} on line {}", cell.text.substr(0, 40),
                              names_[cell.metric].substr(0, 100), cell.line);
}

void NcuValues::store(size_t launch, uint32_t metric, double value) {
  if (launch >= values_.size()) values_.resize(launch + 1);
  check_size(values_.size());
  std::vector<double>& row = values_[launch];
  if (metric >= row.size()) row.resize(names_.size(), NAN);
  if (std::isnan(row[metric]) && std::isfinite(value)) row[metric] = value;
}

void NcuValues::add(const Cell& cell) {
  const auto [with_point, with_comma] = read_number(cell.text);
  if (!with_point && !with_comma) {
    // Words such as "n/a" and "CachePreferNone" are normal, and so are lists among the facts.
    const bool is_counter = names_[cell.metric].find('.') != std::string_view::npos;
    if (is_counter && cell.text.find_first_of("0123456789") != cell.text.npos) {
      note(unreadable_, cell);
    }
    return;
  }
  saw_decimal_point_ |= !with_comma;
  saw_decimal_comma_ |= !with_point;
  const double either = with_point ? *with_point : *with_comma;
  if (cell.unit.empty() && either != 0 && needs_unit(names_[cell.metric])) {
    return note(without_unit_, cell);
  }
  const double scale = unit_scale(cell.unit);
  if (!with_point || !with_comma || *with_point == *with_comma) {
    store(cell.launch, cell.metric, either * scale);
  } else if (names_[cell.metric].find("pct_of_peak") != std::string_view::npos) {
    // The other reading is a thousand percent or more.
    store(cell.launch, cell.metric, std::min(*with_point, *with_comma));
  } else {
    undecided_.push_back({cell.launch, cell.metric, *with_point * scale, *with_comma * scale});
    undecided_has_point_ |= cell.text.find('.') != cell.text.npos;
    note(ambiguous_, cell);
  }
}

std::optional<std::string> NcuValues::decide(bool is_as_ncu_writes) {
  if (undecided_.empty()) return std::nullopt;
  const bool is_shown = saw_decimal_point_ != saw_decimal_comma_;
  if (!is_shown && (!is_as_ncu_writes || saw_decimal_comma_ || undecided_has_point_)) {
    return fmt::format(
        "Left out {} in which the mark may be for decimals or for thousands, such as {}: the "
        "file's other numbers {}. Use the file as Nsight Compute wrote it.",
        values_text(ambiguous_.count), ambiguous_.first,
        saw_decimal_point_ ? "use both conventions" : "do not tell");
  }
  for (const Undecided& value : undecided_) {
    store(value.launch, value.metric, saw_decimal_comma_ ? value.with_comma : value.with_point);
  }
  if (is_shown) return std::nullopt;
  return fmt::format("The comma in {}, such as {}, was taken to mark thousands.",
                     values_text(ambiguous_.count), ambiguous_.first);
}

std::vector<std::string> NcuValues::finish(std::deque<MeasuredLaunch>& launches,
                                           bool is_as_ncu_writes) {
  std::vector<std::string> notes;
  if (auto doubt = decide(is_as_ncu_writes)) notes.push_back(std::move(*doubt));
  if (unreadable_.count != 0) {
    notes.push_back(fmt::format("Left out {} that cannot be read as numbers, such as {}.",
                                values_text(unreadable_.count), unreadable_.first));
  }
  if (without_unit_.count != 0) {
    notes.push_back(fmt::format("Left out {} whose unit is missing, such as {}.",
                                values_text(without_unit_.count), without_unit_.first));
  }

  check_size(launches.size());
  values_.resize(launches.size());
  const auto sorted_names = std::make_shared<std::vector<std::string>>();
  for (const auto& [name, index] : indexes_) sorted_names->push_back(name);
  for (size_t launch = 0; launch < launches.size(); ++launch) {
    std::vector<double> row = std::move(values_[launch]);
    row.resize(names_.size(), NAN);
    MetricValues& metrics = launches[launch].metrics;
    metrics.names = sorted_names;
    metrics.values.reserve(row.size());
    for (const auto& [name, index] : indexes_) metrics.values.push_back(row[index]);
  }
  return notes;
}

}  // namespace warpglass::profile
