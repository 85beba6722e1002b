#include "base/error.h"
#include "format/timeline/codec.h"

namespace warpglass::format::timeline {
namespace {

void append_labels(Bytes& bytes, const std::vector<Label>& labels) {
  append_varint(bytes, labels.size());
  for (const Label& label : labels) {
    append_varint(bytes, label.id);
    append_blob(bytes, view_of(label.name));
  }
}

std::vector<Label> read_labels(ByteReader& reader) {
  std::vector<Label> labels;
  for (size_t left = reader.count(); left > 0; --left) {
    labels.push_back({reader.varint32(), reader.text()});
  }
  return labels;
}

}  // namespace

Bytes encode(const Window& window) {
  Bytes bytes;
  append_varints(bytes, {window.start_ns, window.end_ns,
                         static_cast<uint64_t>(window.realtime_offset_ns), window.process_start_ns,
                         window.cut_at_start, window.cut_at_end, window.follows_allocations});
  return bytes;
}

Window decode_window(ByteView payload) {
  ByteReader reader(payload);
  const Window window{reader.varint(),
                      reader.varint(),
                      static_cast<int64_t>(reader.varint()),
                      reader.varint(),
                      reader.varint() != 0,
                      reader.varint() != 0,
                      !reader.at_end() && reader.varint() != 0};
  if (window.end_ns != 0 && window.end_ns < window.start_ns) {
    fail("it is damaged (the recording ends before it starts)");
  }
  return window;
}

Bytes encode(const Definitions& definitions) {
  Bytes bytes;
  append_varints(bytes, {definitions.first_name, definitions.names.size()});
  for (const std::string& name : definitions.names) append_blob(bytes, view_of(name));
  append_varint(bytes, definitions.gpus.size());
  for (const Gpu& gpu : definitions.gpus) {
    append_varint(bytes, gpu.id);
    append_blob(bytes, view_of(gpu.name));
    append_blob(bytes, view_of(gpu.uuid));
    append_varints(bytes, {gpu.arch, gpu.sm_count, gpu.memory_bytes});
  }
  append_labels(bytes, definitions.threads);
  append_labels(bytes, definitions.streams);
  return bytes;
}

Definitions decode_definitions(ByteView payload) {
  ByteReader reader(payload);
  Definitions definitions{reader.varint32()};
  for (size_t left = reader.count(); left > 0; --left) definitions.names.push_back(reader.text());
  if (definitions.first_name == 0 ||
      definitions.names.size() > UINT32_MAX - definitions.first_name) {
    fail("it is damaged (a name has an impossible number)");
  }
  for (size_t left = reader.count(); left > 0; --left) {
    definitions.gpus.push_back({reader.varint32(), reader.text(), reader.text(), reader.varint32(),
                                reader.varint32(), reader.varint()});
  }
  definitions.threads = read_labels(reader);
  definitions.streams = read_labels(reader);
  return definitions;
}

}  // namespace warpglass::format::timeline
