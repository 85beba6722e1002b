#include "format/probes/probe_records.h"

#include "format/fields.h"

namespace warpglass::format {

void list_fields(auto& field, Is<Figure> auto& figure) {
  field(figure.name);
  field.kind(figure.kind, FigureKind::kRecords);
  field.kind(figure.rows, FigureRows::kSm);
  field(figure.size, figure.fields);
  field.require(figure.is_valid(), "a probe's figure has an impossible size");
}

void list_fields(auto& field, Is<ProbedSpan> auto& span) {
  field(span.section, span.offset, span.instructions);
}

void list_fields(auto& field, Is<ProbedFile> auto& file) {
  field(file.name, file.figures, file.sites.spans, file.sites.skipped);
}

void list_fields(auto& field, Is<ProbedKernel> auto& kernel) {
  field(kernel.id, kernel.cubin_id, kernel.symbol, kernel.cubin, kernel.opcodes, kernel.files);
}

void list_fields(auto& field, Is<FigureValues> auto& figure) {
  field(figure.lost);
  uint64_t last_index = 0;
  field.each(figure.values, [&](auto& indexed) {
    field.increase(indexed.first, last_index);
    field(indexed.second);
    last_index = indexed.first;
  });
}

void list_fields(auto& field, Is<ProbeResults> auto& results) {
  field(results.kernel, results.probed_launches, results.detached_launches, results.figures);
}

void list_fields(auto& field, Is<ProbeRecords> auto& records) {
  field(records.kernel, records.figure, records.launch);
  field.packed(records.words);
}

Bytes encode(const ProbedKernel& kernel) { return encode_fields(kernel); }
Bytes encode(const ProbeResults& results) { return encode_fields(results); }
Bytes encode(const ProbeRecords& records) { return encode_fields(records); }

ProbedKernel decode_probed_kernel(ByteView payload) { return decode_fields<ProbedKernel>(payload); }
ProbeResults decode_probe_results(ByteView payload) { return decode_fields<ProbeResults>(payload); }
ProbeRecords decode_probe_records(ByteView payload) { return decode_fields<ProbeRecords>(payload); }

}  // namespace warpglass::format
