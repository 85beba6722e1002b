#include "format/fields.h"
#include "format/timeline/codec.h"

namespace warpglass::format::timeline {

void list_fields(auto& field, Is<Window> auto& window) {
  field(window.start_ns, window.end_ns, window.realtime_offset_ns, window.process_start_ns,
        window.cut_at_start, window.cut_at_end);
  field.require(window.end_ns == 0 || window.end_ns >= window.start_ns,
                "the recording ends before it starts");
  if (field.may_end()) return;
  field(window.follows_allocations);
}

void list_fields(auto& field, Is<Gpu> auto& gpu) {
  field(gpu.id, gpu.name, gpu.uuid, gpu.arch, gpu.sm_count, gpu.memory_bytes);
}

void list_fields(auto& field, Is<GpuSpeed> auto& speed) {
  field(speed.gpu, speed.clock_khz, speed.dram_bytes_per_s);
}

void list_fields(auto& field, Is<Label> auto& label) { field(label.id, label.name); }

void list_fields(auto& field, Is<Definitions> auto& definitions) {
  field(definitions.first_name, definitions.names);
  field.require(definitions.first_name != 0 &&
                    definitions.names.size() <= UINT32_MAX - definitions.first_name,
                "a name has an impossible number");
  field(definitions.gpus, definitions.threads, definitions.streams);
  if (field.may_end()) return;
  field(definitions.speeds);
}

Bytes encode(const Window& window) { return encode_fields(window); }
Bytes encode(const Definitions& definitions) { return encode_fields(definitions); }

Window decode_window(ByteView payload) { return decode_fields<Window>(payload); }
Definitions decode_definitions(ByteView payload) { return decode_fields<Definitions>(payload); }

}  // namespace warpglass::format::timeline
