#include "format/limiter/limiter_records.h"

#include "format/fields.h"

namespace warpglass::format {

void list_fields(auto& field, Is<LimiterRun> auto& run) {
  field(run.symbol, run.launch, run.grid, run.block, run.declined, run.registers, run.blocks_per_sm,
        run.instructions, run.dropped_for_memory, run.dropped_for_math, run.full_ns,
        run.memory_only_ns, run.math_only_ns, run.common_ns);
  field.require(!run.declined.empty() || run.full_ns != 0, "an experiment has no time");
}

Bytes encode(const LimiterRun& run) { return encode_fields(run); }

LimiterRun decode_limiter_run(ByteView payload) { return decode_fields<LimiterRun>(payload); }

}  // namespace warpglass::format
