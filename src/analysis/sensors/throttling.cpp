#include <fmt/ranges.h>

#include "analysis/sensors/sensor_report.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

struct ThrottleReason {
  uint64_t bit;  // NVML's
  const char* name;
  const char* advice;
};

// The gravest first. NVML's other reasons are settings, or that the GPU is idle.
constexpr std::array<ThrottleReason, 6> kThrottleReasons{{
    {0x80, "power brake", "Check the machine's power supply."},
    {0x40, "hardware thermal slowdown", "Check the GPU's cooling."},
    {0x08, "hardware slowdown", "Check the GPU's cooling and power supply."},
    {0x20, "thermal slowdown", "Check the GPU's cooling."},
    {0x04, "power cap",
     "Kernel times then depend on the power that their data draws, so compare them under the same "
     "load. `nvidia-smi -q -d POWER` shows whether the cap can be raised."},
    {0x10, "sync boost", "It keeps step with the slowest GPU of its group; look at that one."},
}};

uint64_t throttle_bits(std::optional<uint64_t> reasons) {
  uint64_t bits = 0;
  for (const ThrottleReason& reason : kThrottleReasons) bits |= reasons.value_or(0) & reason.bit;
  return bits;
}

}  // namespace

void count_throttled_readings(const profile::GpuReadings& all, GpuSensorSum& sum) {
  timeline::Instance held;
  for (const profile::GpuReadings::Taken& reading : all.readings) {
    if (!reading.at_work) continue;
    ++sum.at_work;
    const uint64_t bits = throttle_bits(reading.reasons);
    if (bits == 0) {
      held = {};
      continue;
    }
    ++sum.throttled;
    sum.reasons |= bits;
    if (reading.sm_mhz) sum.throttled_sm_mhz.add(static_cast<double>(*reading.sm_mhz));
    if (held.process == nullptr) held = {{reading.time_ns}, all.process};
    held.end_ns = reading.time_ns + format::kSensorRefreshNs;
    sum.longest_throttling.keep_longer(held);
  }
}

std::string throttle_reasons_text(uint64_t reasons) {
  std::vector<std::string_view> names;
  for (const ThrottleReason& reason : kThrottleReasons) {
    if ((reasons & reason.bit) != 0) names.emplace_back(reason.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

namespace {

std::optional<Finding> throttling_of(const GpuSensorRow& row) {
  constexpr uint64_t kFewestReadings = 2;
  constexpr double kLeastShare = 0.05;
  constexpr double kLeastDrop = 0.02;
  if (row.throttled < kFewestReadings || ratio(row.throttled, row.at_work) < kLeastShare) return {};
  std::string clock;
  std::optional<Saving> saving;
  if (const SensorRange& held = row.throttled_sm_mhz; held.readings != 0) {
    const auto full = std::max(static_cast<double>(row.limits.sm_mhz.value_or(0)), row.sm_mhz.most);
    if (held.mean > full * (1 - kLeastDrop)) return {};
    clock = fmt::format(" The SM clock then averaged {:.0f} of {:.0f} MHz, and fell to {:.0f}.",
                        held.mean, full, held.least);
    // The estimate supposes that the work's speed follows the SM clock.
    const double held_ns =
        *ratio(row.throttled, row.readings) * static_cast<double>(row.duration_ns);
    if (full > 0) saving = Saving{held_ns * (1 - held.mean / full)};
  }
  const auto gravest = std::find_if(kThrottleReasons.begin(), kThrottleReasons.end(),
                                    [&](const auto& one) { return (row.reasons & one.bit) != 0; });
  return Finding{
      .kind = "throttling",
      .text = fmt::format("{} was throttled in {} of the {} taken while it worked: {}.{} {}",
                          row.label, count_text(row.throttled), counted(row.at_work, "reading"),
                          throttle_reasons_text(row.reasons), clock, gravest->advice),
      .moment = Moment{row.longest_throttling.process->file, row.longest_throttling.start_ns,
                       row.longest_throttling.end_ns},
      .saving = saving};
}

}  // namespace

std::optional<Finding> find_throttling(std::span<const GpuSensorRow> gpus) {
  const auto saved_ns = [](const Finding& finding) {
    return finding.saving ? finding.saving->ns : 0;
  };
  std::optional<Finding> worst;
  uint64_t others = 0;
  double all_saved_ns = 0;
  for (const GpuSensorRow& row : gpus) {
    const std::optional<Finding> finding = throttling_of(row);
    if (!finding) continue;
    others += worst ? 1 : 0;
    all_saved_ns += saved_ns(*finding);
    if (!worst || saved_ns(*finding) > saved_ns(*worst)) worst = finding;
  }
  if (!worst || others == 0) return worst;
  worst->text = fmt::format("{} were throttled. {}", counted(others + 1, "GPU"), worst->text);
  if (worst->saving) worst->saving->ns = all_saved_ns;
  return worst;
}

}  // namespace warpglass::analysis
