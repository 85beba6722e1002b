#include "format/python/records.h"

#include <algorithm>

#include <utility>

#include "format/fields.h"

namespace warpglass::format::python {

void list_fields(auto& field, Is<Frame> auto& frame) {
  field(frame.caller);
  field.kind(frame.kind, Frame::Kind::kTrial, std::optional(Frame::Kind::kOperator));
  field(frame.name, frame.detail, frame.number);
}

void list_fields(auto& field, Is<CompiledLine> auto& compiled) {
  field(compiled.file, compiled.line, compiled.frame, compiled.inputs, compiled.fused);
}

void list_fields(auto& field, Is<Batch> auto& batch) {
  field(batch.frames);
  uint64_t last = 0;
  for (auto* sources : {&batch.calls, &batch.nodes}) {
    field.each(*sources, [&](auto& source) {
      field.difference(source.id, last);
      field(source.frame, source.continues);
      last = source.id;
    });
  }
  field.each(batch.samples, [&](auto& sample) {
    field.difference(sample.start_ns, last);
    field.increase(sample.end_ns, sample.start_ns);
    field(sample.frame);
    last = sample.end_ns;
  });
  Block previous;
  field.each(batch.blocks, [&](auto& block) {
    field.difference(block.time_ns, previous.time_ns);
    field.difference(block.allocated_bytes, previous.allocated_bytes);
    field(block.address, block.bytes, block.gpu, block.reserved_bytes, block.frame);
    previous = block;
  });
  field(batch.compiled);
}

Bytes encode(const Batch& batch) { return encode_fields(batch); }

[[gnu::flatten]] Batch decode_batch(ByteView payload) {
  // Most of the bytes are of these two lists.
  constexpr size_t kMostReserved = 16'384;
  Batch batch;
  batch.calls.reserve(std::min(payload.size() / 3, kMostReserved));
  batch.blocks.reserve(std::min(payload.size() / 12, kMostReserved));
  FieldReader{payload}(batch);
  return batch;
}

}  // namespace warpglass::format::python
