#include "output/text/text_sensors.h"

#include <fmt/format.h>

#include <span>

#include "analysis/sensors/sensor_report.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

constexpr size_t kMaxSensorRows = 8;

void write_gpu_sensors(std::span<const analysis::GpuSensorRow> gpus, Sink& sink) {
  TextTable table({"time", "energy", "mean power", "peak", "hottest", "SM clock", "memory clock"});
  std::vector<std::string> labels;
  for (const analysis::GpuSensorRow& gpu : gpus) {
    const auto cell = [](const analysis::SensorRange& range, double value, const char* unit) {
      return range.readings != 0 ? fmt::format("{:.0f} {}", value, unit) : "-";
    };
    const analysis::SensorRange& clock = gpu.sm_mhz;
    table.add({analysis::duration_text(gpu.duration_ns), gpu.energy ? gpu.energy->text() : "-",
               cell(gpu.watts, gpu.watts.mean, "W"), cell(gpu.watts, gpu.watts.most, "W"),
               cell(gpu.celsius, gpu.celsius.most, "°C"),
               (clock.least < clock.most ? fmt::format("{:.0f}-", clock.least) : "") +
                   cell(clock, clock.most, "MHz"),
               cell(gpu.memory_mhz, gpu.memory_mhz.mean, "MHz")});
  }
  for (const auto& gpu : gpus) labels.push_back(analysis::shortened(gpu.label, table.room_left()));
  table.add_column("<GPU", labels);
  table.write(sink);
}

void write_range_energy(std::span<const analysis::RangeEnergyRow> ranges, Sink& sink) {
  TextTable table({"time", "energy", "ranges", "too short", "GPU", "<NVTX range"});
  for (const analysis::RangeEnergyRow& row : ranges) {
    const std::string name =
        fmt::format("{}{}{}", row.domain, row.domain.empty() ? "" : "@", row.name);
    table.add({analysis::duration_text(row.duration_ns), row.energy.text(),
               analysis::count_text(row.ranges), analysis::count_text(row.left_out),
               std::to_string(row.gpu), analysis::shortened(analysis::printable(name), 48)});
  }
  sink.write("\n");
  table.write(sink);
}

}  // namespace

void write_sensors(const analysis::Report& report, Sink& sink) {
  const auto& sensors = report.part<analysis::SensorReport>();
  if (sensors.gpus.empty()) return;
  write_heading(sink, "Power and clocks");
  write_paragraph(sink,
                  "Energy is the whole GPU's, idle draw and other programs included. Its sensor "
                  "refreshes ten times a second, so there is no figure for under half a second.");
  const size_t gpus = std::min(sensors.gpus.size(), kMaxSensorRows);
  write_gpu_sensors(std::span(sensors.gpus).first(gpus), sink);
  write_omission(sink, sensors.gpus.size() - gpus, "more GPU", "sensors");
  const size_t ranges = std::min(sensors.ranges.size(), kMaxSensorRows);
  if (ranges != 0) write_range_energy(std::span(sensors.ranges).first(ranges), sink);
  write_omission(sink, sensors.ranges.size() - ranges, "lesser range", "range_energy");
}

}  // namespace warpglass::output
