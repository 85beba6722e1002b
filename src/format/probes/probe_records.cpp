#include "format/probes/probe_records.h"

#include "base/error.h"

namespace warpglass::format {
namespace {

void append_probed_file(Bytes& bytes, const ProbedFile& file) {
  append_blob(bytes, view_of(file.name));
  append_varint(bytes, file.figures.size());
  for (const Figure& figure : file.figures) {
    append_blob(bytes, view_of(figure.name));
    append_varints(bytes, {static_cast<uint64_t>(figure.kind), static_cast<uint64_t>(figure.rows),
                           figure.size});
    append_blob(bytes, view_of(figure.fields));
  }
  append_varint(bytes, file.sites.spans.size());
  for (const ProbedSpan& span : file.sites.spans) {
    append_varints(bytes, {span.section, span.offset, span.instructions});
  }
  append_varint(bytes, file.sites.skipped.size());
  for (const auto& [reason, count] : file.sites.skipped) {
    append_blob(bytes, view_of(reason));
    append_varint(bytes, count);
  }
}

ProbedFile read_probed_file(ByteReader& reader) {
  ProbedFile file{reader.text()};
  for (size_t left = reader.count(); left > 0; --left) {
    const Figure figure{reader.text(), static_cast<FigureKind>(reader.byte()),
                        static_cast<FigureRows>(reader.byte()), reader.varint32(), reader.text()};
    if (!figure.is_valid()) fail("a probe's figure is of an unknown kind");
    file.figures.push_back(figure);
  }
  for (size_t left = reader.count(); left > 0; --left) {
    file.sites.spans.push_back({reader.varint32(), reader.varint32(), reader.varint32()});
  }
  for (size_t left = reader.count(); left > 0; --left) {
    const std::string reason = reader.text();
    file.sites.skipped[reason] = reader.varint();
  }
  return file;
}

}  // namespace

Bytes encode(const ProbedKernel& kernel) {
  Bytes bytes;
  append_varints(bytes, {kernel.id, kernel.cubin_id});
  append_blob(bytes, view_of(kernel.symbol));
  append_blob(bytes, kernel.cubin);
  append_varint(bytes, kernel.opcodes.size());
  for (const auto& [section, opcodes] : kernel.opcodes) {
    append_varint(bytes, section);
    append_blob(bytes, view_of(opcodes));
  }
  append_varint(bytes, kernel.files.size());
  for (const ProbedFile& file : kernel.files) append_probed_file(bytes, file);
  return bytes;
}

ProbedKernel decode_probed_kernel(ByteView payload) {
  ByteReader reader(payload);
  ProbedKernel kernel{.id = reader.varint32(), .cubin_id = reader.varint32()};
  kernel.symbol = reader.text();
  append_bytes(kernel.cubin, reader.blob());
  for (size_t left = reader.count(); left > 0; --left) {
    const uint32_t section = reader.varint32();
    kernel.opcodes[section] = reader.text();
  }
  for (size_t left = reader.count(); left > 0; --left)
    kernel.files.push_back(read_probed_file(reader));
  return kernel;
}

Bytes encode(const ProbeResults& results) {
  Bytes bytes;
  append_varints(bytes, {results.kernel, results.probed_launches, results.detached_launches,
                         results.figures.size()});
  for (const FigureValues& figure : results.figures) {
    append_varints(bytes, {figure.lost, figure.values.size()});
    uint64_t previous = 0;
    for (const auto& [index, value] : figure.values) {
      append_varints(bytes, {index - previous, value});
      previous = index;
    }
  }
  return bytes;
}

ProbeResults decode_probe_results(ByteView payload) {
  ByteReader reader(payload);
  ProbeResults results{reader.varint32(), reader.varint(), reader.varint()};
  for (size_t figures = reader.count(); figures > 0; --figures) {
    FigureValues& figure = results.figures.emplace_back();
    figure.lost = reader.varint();
    uint64_t index = 0;
    for (size_t left = reader.count(); left > 0; --left) {
      index += reader.varint();
      figure.values.emplace_back(index, reader.varint());
    }
  }
  return results;
}

Bytes encode(const ProbeRecords& records) {
  Bytes bytes;
  append_varints(bytes, {records.kernel, records.figure, records.launch});
  append_blob(bytes, view_of(std::span<const uint64_t>(records.words)));
  return bytes;
}

ProbeRecords decode_probe_records(ByteView payload) {
  ByteReader reader(payload);
  ProbeRecords records{reader.varint32(), reader.varint32(), reader.varint()};
  const ByteView words = reader.blob();
  records.words.resize(words.size() / sizeof(uint64_t));
  for (size_t i = 0; i < records.words.size(); ++i)
    records.words[i] = load<uint64_t>(words, i * sizeof(uint64_t));
  return records;
}

}  // namespace warpglass::format
