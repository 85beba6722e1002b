#include "collect/live/nvidia_smi.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "analysis/sensors/sensor_report.h"

namespace warpglass::test {
namespace {

using analysis::SensorRange;

SensorRange range_of(const std::vector<SmiReading>& readings, double SmiReading::*field) {
  SensorRange range;
  for (const SmiReading& reading : readings) range.add(reading.*field);
  return range;
}

// The load is steady within a range, but its first readings are still of the load before it.
double median_watts(const std::vector<SmiReading>& readings, std::string_view range) {
  std::vector<double> watts;
  for (const SmiReading& reading : readings) {
    if (reading.range == range) watts.push_back(reading.watts);
  }
  std::ranges::sort(watts);
  return watts.at(watts.size() / 2);
}

}  // namespace

std::vector<SmiReading> parse_smi_readings(const std::string& printed) {
  std::vector<SmiReading> readings;
  std::istringstream lines(printed);
  for (SmiReading one; lines >> one.range >> one.watts >> one.sm_mhz >> one.memory_mhz >>
                       one.celsius >> one.limit_watts >> one.is_capped;) {
    readings.push_back(one);
  }
  EXPECT_TRUE(lines.eof()) << printed;
  return readings;
}

void expect_sensors_as_read(const analysis::Report& report, const std::vector<SmiReading>& theirs) {
  const auto& sensors = report.part<analysis::SensorReport>();
  const analysis::GpuSensorRow& ours = sensors.gpus.at(0);
  EXPECT_EQ(ours.limits.power_mw, 1000 * theirs.at(0).limit_watts);
  EXPECT_NEAR(ours.celsius.most, range_of(theirs, &SmiReading::celsius).most, 2);
  EXPECT_EQ(ours.sm_mhz.most, range_of(theirs, &SmiReading::sm_mhz).most);
  EXPECT_EQ(ours.memory_mhz.most, range_of(theirs, &SmiReading::memory_mhz).most);
  EXPECT_EQ(sensors.ranges.size(), 3U);
  // Ours is from the counter of energy, and theirs from the meter of power.
  for (const analysis::RangeEnergyRow& row : sensors.ranges) {
    const double joules =
        median_watts(theirs, row.name) * 1e-9 * static_cast<double>(row.duration_ns);
    EXPECT_NEAR(row.energy.joules, joules, row.energy.uncertainty + 0.02 * joules) << row.name;
  }
}

void expect_throttling_as_read(const analysis::Report& report,
                               const std::vector<SmiReading>& theirs) {
  const analysis::GpuSensorRow& ours = report.part<analysis::SensorReport>().gpus.at(0);
  double at_work = 0;
  SensorRange held;
  for (const SmiReading& reading : theirs) {
    // The driver still names the cap for half a second after the work.
    if (reading.range == "rest") continue;
    ++at_work;
    if (reading.is_capped) held.add(reading.sm_mhz);
  }
  EXPECT_NEAR(static_cast<double>(ours.throttled) / static_cast<double>(ours.at_work),
              static_cast<double>(held.readings) / at_work, 0.05);
  EXPECT_NEAR(ours.throttled_sm_mhz.mean / held.mean, 1, 0.02);

  const auto finding = std::ranges::find(report.findings(), "throttling", &analysis::Finding::kind);
  ASSERT_NE(finding, report.findings().end());
  EXPECT_THAT(finding->text, testing::HasSubstr("power cap"));
}

}  // namespace warpglass::test
