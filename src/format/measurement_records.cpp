#include "format/measurement_records.h"

#include <algorithm>
#include <functional>

#include "format/fields.h"

namespace warpglass::format {

void list_fields(auto& field, Is<Counters> auto& counters) {
  auto& names = counters.names;
  field(counters.context, counters.passes, names);
  field.require(std::ranges::adjacent_find(names, std::greater_equal()) == names.end(),
                "the names of its metrics are out of order");
  field.each(counters.launches, [&](auto& launch) {
    field(launch.number, launch.symbol, launch.grid, launch.block, launch.values);
    field.require(launch.values.size() == names.size(),
                  "a launch has not one value for each metric");
  });
}

void list_fields(auto& field, Is<SampledCubin> auto& cubin) { field(cubin.id, cubin.cubin); }

void list_fields(auto& field, Is<InstructionSamples> auto& instruction) {
  field(instruction.symbol, instruction.offset, instruction.executed, instruction.thread_executed,
        instruction.stalls);
}

void list_fields(auto& field, Is<Samples> auto& samples) {
  field(samples.symbol, samples.cubin, samples.launches, samples.dropped, samples.instructions);
  if (field.may_end()) return;
  field(samples.sm_clock_mhz, samples.memory_clock_mhz);
}

void list_fields(auto& field, Is<SmCounts> auto& counts) {
  field(counts.context, counts.symbol, counts.metrics);
}

Bytes encode(const Counters& counters) { return encode_fields(counters); }
Bytes encode(const SampledCubin& cubin) { return encode_fields(cubin); }
Bytes encode(const Samples& samples) { return encode_fields(samples); }
Bytes encode(const SmCounts& counts) { return encode_fields(counts); }

Counters decode_counters(ByteView payload) { return decode_fields<Counters>(payload); }
SampledCubin decode_sampled_cubin(ByteView payload) { return decode_fields<SampledCubin>(payload); }
Samples decode_samples(ByteView payload) { return decode_fields<Samples>(payload); }
SmCounts decode_sm_counts(ByteView payload) { return decode_fields<SmCounts>(payload); }

}  // namespace warpglass::format
