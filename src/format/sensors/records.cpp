#include "format/sensors/records.h"

#include "format/fields.h"

namespace warpglass::format {

void list_fields(auto& field, Is<SensorReading> auto& reading) {
  field(reading.time_ns, reading.energy_mj, reading.power_mw, reading.celsius, reading.sm_mhz,
        reading.memory_mhz, reading.reasons);
}

void list_fields(auto& field, Is<SensorReadings> auto& chunk) {
  field(chunk.gpu, chunk.limits.power_mw, chunk.limits.sm_mhz, chunk.readings, chunk.problem);
}

Bytes encode(const SensorReadings& readings) { return encode_fields(readings); }

SensorReadings decode_sensor_readings(ByteView payload) {
  return decode_fields<SensorReadings>(payload);
}

}  // namespace warpglass::format
