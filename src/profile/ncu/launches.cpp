#include "profile/ncu/launches.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/names.h"
#include "profile/ncu/csv_records.h"

namespace warpglass::profile {
namespace {

std::array<uint32_t, 3> dimensions_in(std::string_view text) {
  std::vector<uint32_t> numbers;
  for (size_t at = 0; (at = text.find_first_of("0123456789", at)) != text.npos;) {
    const size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
    numbers.push_back(read_whole_number(text.substr(at, end - at)).value_or(0));
    at = end;
  }
  if (numbers.size() != 3) return {};
  return {numbers[0], numbers[1], numbers[2]};
}

// For a number under 1,000, whose mark can only be the decimal one. NaN if it is none.
double small_number(std::string_view text) {
  const auto [with_point, with_comma] = read_number(text);
  return std::fmin(with_point.value_or(NAN), with_comma.value_or(NAN));
}

uint32_t architecture_of(double version) {
  return version > 0 && version < 100 ? static_cast<uint32_t>(std::lround(version * 10)) : 0;
}

// The GUI's CSV has no columns for these, but their metrics.
void take_facts_from_metrics(MeasuredLaunch& launch, std::optional<uint32_t>& device) {
  const auto whole = [&](std::string_view metric) {
    return static_cast<uint32_t>(std::clamp(launch.metrics.find(metric).value_or(0), 0.0, 1e9));
  };
  if (launch.arch == 0) {
    launch.arch = architecture_of(whole("device__attribute_compute_capability_major") +
                                  whole("device__attribute_compute_capability_minor") / 10.0);
  }
  if (launch.context == 0) launch.context = whole("launch__context_id");
  if (!device) device = whole("launch__device_id");
}

// As far apart as launches that the report keeps apart.
bool spans_two_roofs(std::string_view metric, const NcuLaunches::Row& row) {
  constexpr double kMostPointsApart = 20;
  return (metric == "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed" ||
          metric == "sm__throughput.avg.pct_of_peak_sustained_elapsed") &&
         small_number(row.most) - small_number(row.least) > kMostPointsApart;
}

}  // namespace

size_t NcuLaunches::add() {
  if (size() == kMaxLaunches) fail("it has more than {} launches", kMaxLaunches);
  result_.measurements.launches.push_back(
      {.number = static_cast<uint32_t>(size()), .from_ncu = true});
  extras_.emplace_back();
  return size() - 1;
}

void NcuLaunches::set(size_t index, NcuFact fact, std::string_view text) {
  if (text.empty()) return;
  MeasuredLaunch& launch = result_.measurements.launches[index];
  Extra& extra = extras_[index];
  switch (fact) {
    case NcuFact::kId:
      launch.number = read_whole_number(text).value_or(launch.number);
      break;
    case NcuFact::kKernel:
      launch.kernel = text;
      break;
    case NcuFact::kFunction:
      if (launch.kernel.empty()) launch.kernel = text;
      break;
    case NcuFact::kProcess: {
      const size_t close = text.starts_with('[') ? text.find(']') : text.npos;
      if (close != text.npos) set(index, NcuFact::kPid, text.substr(1, close - 1));
      set(index, NcuFact::kProgram, without_blanks(text.substr(close + 1)));
      break;
    }
    case NcuFact::kPid:
      extra.pid = text;
      break;
    case NcuFact::kProgram:
      if (result_.program.empty()) result_.program = text;
      break;
    case NcuFact::kHost:
      extra.host = text;
      break;
    case NcuFact::kContext:
      launch.context = read_whole_number(text).value_or(0);
      break;
    case NcuFact::kGrid:
      launch.grid = dimensions_in(text);
      break;
    case NcuFact::kBlock:
      launch.block = dimensions_in(text);
      break;
    case NcuFact::kComputeCapability:
      launch.arch = architecture_of(small_number(text));
      break;
    case NcuFact::kDevice:
      extra.device = read_whole_number(text);
      break;
    case NcuFact::kDeviceName:
      launch.device_name = text;
      break;
    case NcuFact::kInvocations:
      launch.launches = std::max(read_whole_number(text).value_or(1), 1U);
      break;
  }
}

void NcuLaunches::add_row(size_t launch, const Row& row) {
  extras_[launch].has_values = true;
  const std::string metric = metric_of_label(row.label, row.item, row.unit);
  if (metric.empty()) return;
  if (metric == "device__attribute_display_name") set(launch, NcuFact::kDeviceName, row.value);
  if (spans_two_roofs(metric, row)) {
    uneven_kernels_.insert(without_signature(result_.measurements.launches[launch].kernel));
  }
  values_.add({launch, values_.metric_index(metric), row.value, row.unit, row.line});
}

void NcuLaunches::add_value(const NcuValues::Cell& cell) {
  extras_[cell.launch].has_values = true;
  values_.add(cell);
}

void NcuLaunches::add_summary_notes() {
  const auto is_mean = [](const MeasuredLaunch& launch) { return launch.launches > 1; };
  if (std::ranges::none_of(result_.measurements.launches, is_mean)) return;
  result_.notes.emplace_back(
      "This is a summary: each figure is Nsight Compute's plain average over a kernel's launches.");
  if (uneven_kernels_.empty()) return;
  result_.notes.push_back(fmt::format(
      "The launches of {:.100}{} are over 20 points apart in DRAM or SM throughput, so a verdict "
      "on their average may fit none of them. Without --print-summary they are judged apart.",
      *uneven_kernels_.begin(),
      uneven_kernels_.size() > 1 ? fmt::format(" and {} more", uneven_kernels_.size() - 1) : ""));
}

NcuImport NcuLaunches::finish() {
  auto& launches = result_.measurements.launches;
  result_.notes = values_.finish(launches, is_as_ncu_writes_);
  std::map<std::pair<std::string, std::string>, uint32_t> processes;
  for (size_t i = 0; i < launches.size(); ++i) {
    MeasuredLaunch& launch = launches[i];
    Extra& extra = extras_[i];
    if (!extra.has_values) launch.kernel.clear();
    launch.process = processes.try_emplace({extra.host, extra.pid}, processes.size()).first->second;
    take_facts_from_metrics(launch, extra.device);
    if (!launch.device_name.empty() || launch.arch == 0) continue;
    launch.device_name = fmt::format("sm_{}", launch.arch);
    if (const uint32_t device = extra.device.value_or(0); device != 0)
      launch.device_name += fmt::format(" (device {})", device);
  }
  std::erase_if(launches, [](const MeasuredLaunch& launch) { return launch.kernel.empty(); });
  add_summary_notes();
  return std::move(result_);
}

}  // namespace warpglass::profile
