#include "analysis/declare_table.h"
#include "analysis/sensors/sensor_report.h"

namespace warpglass::analysis {
namespace {

Table sensors_table(const Report& report) {
  return declare_table<GpuSensorRow>(
      {"sensors",
       "It has a row for each GPU whose sensors were read beside the timeline.",
       {"gpu"}},
      {COLUMN(gpu, row.gpu, "The readings are of this row of `gpus`."),
       COLUMN(device, row.label, "The report gives the GPU this name."),
       COLUMN(readings, row.readings, "The sensors were read this many times."),
       COLUMN(duration_ns, row.duration_ns,
              "The readings span this time, without pauses of the recording."),
       COLUMN_IF(energy_j, row.energy, row.energy->rounded().joules,
                 "The GPU used this much energy."),
       COLUMN_IF(energy_uncertainty_j, row.energy, row.energy->rounded().uncertainty,
                 "That may be off by this much, since the sensor refreshes slowly."),
       COLUMN_IF(mean_power_w, row.watts.readings != 0, std::round(row.watts.mean),
                 "It drew this power on average."),
       COLUMN_IF(max_power_w, row.watts.readings != 0, std::round(row.watts.most),
                 "It drew at most this power."),
       COLUMN_IF(power_limit_w, row.limits.power_mw, *row.limits.power_mw / 1000,
                 "Its power is capped at this."),
       COLUMN_IF(max_temperature_c, row.celsius.readings != 0, std::round(row.celsius.most),
                 "It reached this temperature."),
       COLUMN_IF(min_sm_clock_mhz, row.sm_mhz.readings != 0, std::round(row.sm_mhz.least),
                 "The SM clock fell to this."),
       COLUMN_IF(mean_sm_clock_mhz, row.sm_mhz.readings != 0, std::round(row.sm_mhz.mean),
                 "The SM clock averaged this."),
       COLUMN_IF(max_sm_clock_mhz, row.sm_mhz.readings != 0, std::round(row.sm_mhz.most),
                 "The SM clock rose to this."),
       COLUMN(sm_clock_limit_mhz, row.limits.sm_mhz, "The SM clock can go this high."),
       COLUMN_IF(mean_memory_clock_mhz, row.memory_mhz.readings != 0,
                 std::round(row.memory_mhz.mean), "The memory clock averaged this."),
       COLUMN(readings_at_work, row.at_work, "This many readings were taken while the GPU worked."),
       COLUMN(readings_throttled, row.throttled, "This many of those show its clocks held down."),
       COLUMN_IF(throttle_reasons, row.reasons != 0, throttle_reasons_text(row.reasons),
                 "They were held down for these reasons.")},
      [&report](auto add) { add.all(report.part<SensorReport>().gpus); });
}

Table range_energy_table(const Report& report) {
  return declare_table<RangeEnergyRow>(
      {"range_energy",
       "It has a row for each name of an NVTX range and each GPU, with the energy that the GPU "
       "used during those ranges.",
       {"range", "domain", "gpu"}},
      {COLUMN(range, row.name, "The ranges have this name."),
       COLUMN_IF(domain, !row.domain.empty(), row.domain, "They are in this NVTX domain."),
       COLUMN(gpu, row.gpu, "The energy is of this row of `gpus`."),
       COLUMN(ranges, row.ranges, "This many ranges were long enough for the sensor."),
       COLUMN(ranges_left_out, row.left_out, "This many were too short."),
       COLUMN(duration_ns, row.duration_ns,
              "The long ones cover this time. Where they overlap, it counts once."),
       COLUMN(energy_j, row.energy.rounded().joules, "The GPU used this much energy in that time."),
       COLUMN(energy_uncertainty_j, row.energy.rounded().uncertainty,
              "That may be off by this much.")},
      [&report](auto add) { add.all(report.part<SensorReport>().ranges); });
}

}  // namespace

std::vector<Table> sensor_tables(const Report& report) {
  return {sensors_table(report), range_energy_table(report)};
}

}  // namespace warpglass::analysis
