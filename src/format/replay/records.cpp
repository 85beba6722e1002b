#include "format/replay/records.h"

#include "format/fields.h"

namespace warpglass::format {

void list_fields(auto& field, Is<Replay> auto& replay) {
  field(replay.symbol, replay.grid, replay.block);
  field.kind(replay.outcome, Outcome::kRefused, std::optional(Outcome::kRefused));
  field(replay.cause, replay.program_ns, replay.times.runs, replay.times.median_ns,
        replay.times.least_ns, replay.times.most_ns, replay.memory_bytes, replay.changed_bytes);
}

void list_fields(auto& field, Is<Trial> auto& trial) {
  field(trial.symbol, trial.grid, trial.block, trial.name, trial.failure, trial.original_ns,
        trial.changed_ns);
  field.require(!trial.failure.empty() || trial.changed_ns != 0, "a trial has no time");
}

void list_fields(auto& field, Is<CodeFacts> auto& facts) { field(facts.symbol, facts.values); }

Bytes encode(const CodeFacts& facts) { return encode_fields(facts); }
Bytes encode(const Replay& replay) { return encode_fields(replay); }
Bytes encode(const Trial& trial) { return encode_fields(trial); }

Replay decode_replay(ByteView payload) { return decode_fields<Replay>(payload); }
Trial decode_trial(ByteView payload) { return decode_fields<Trial>(payload); }
CodeFacts decode_code_facts(ByteView payload) { return decode_fields<CodeFacts>(payload); }

}  // namespace warpglass::format
