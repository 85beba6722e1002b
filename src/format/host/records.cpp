#include "format/host/records.h"

#include <algorithm>
#include <functional>

#include "format/fields.h"
#include "format/folder/profile_files.h"

namespace warpglass::format::host {

void list_fields(auto& field, Is<Run> auto& run) {
  field(run.host);
  field.difference(run.realtime_offset_ns, 0);
  field(run.shortest_call_ns, run.sample_period_ns, run.samples_system_time, run.refusal);
  field.require(run.sample_period_ns <= UINT32_MAX, "its samples have an impossible period");
}

void list_fields(auto& field, Is<Location> auto& location) {
  field(location.module, location.address);
}

void list_fields(auto& field, Is<ThreadName> auto& thread) {
  field(thread.pid, thread.tid, thread.name);
}

void list_fields(auto& field, Is<Definitions> auto& definitions) {
  field(definitions.modules);
  uint32_t last_caller = 0;
  field.each(definitions.stacks, [&](auto& stack) {
    field.difference(stack.caller, last_caller);
    field(stack.location);
    last_caller = stack.caller;
  });
  field(definitions.threads);
}

// Events are stored by column, each value as its difference from what the previous event predicts.
void list_event_columns(auto& field, Is<std::vector<Event>> auto& events) {
  field.length(events, kMaxChunkEvents, "a chunk has too many host events");
  const auto column = [&](auto member, auto predicted) {
    const Event none;
    const Event* last = &none;
    for (auto& event : events) {
      field.difference(event.*member, predicted(*last));
      last = &event;
    }
  };
  const auto nothing = [](const Event&) { return uint64_t{0}; };
  column(&Event::kind, nothing);
  column(&Event::pid, std::mem_fn(&Event::pid));
  column(&Event::tid, std::mem_fn(&Event::tid));
  column(&Event::duration_ns, nothing);
  column(&Event::start_ns, std::mem_fn(&Event::end_ns));
  column(&Event::stack, nothing);
  column(&Event::core, nothing);
  column(&Event::correlation, std::mem_fn(&Event::correlation));
  column(&Event::running_ns, nothing);
  column(&Event::waiting_ns, nothing);
  // No sum of such times overflows.
  constexpr uint64_t kLatestNs = uint64_t{1} << 62;
  for (const Event& event : events) {
    field.require(std::max(event.start_ns, event.duration_ns) <= kLatestNs &&
                      event.running_ns <= event.duration_ns &&
                      event.waiting_ns <= event.duration_ns - event.running_ns,
                  "a host event has impossible times");
  }
}

void list_fields(auto& field, Is<SourceFrame> auto& frame) {
  field(frame.symbol, frame.file, frame.line);
}

void list_fields(auto& field, Is<Symbol> auto& symbol) { field(symbol.location, symbol.frames); }

void list_fields(auto& field, Is<Lost> auto& lost) {
  field(lost.samples, lost.switches, lost.calls, lost.launches, lost.completed_stacks);
}

Bytes encode(const Run& run) { return encode_fields(run); }
Bytes encode(const Definitions& definitions) { return encode_fields(definitions); }
Bytes encode(const std::vector<Symbol>& symbols) { return encode_fields(symbols); }
Bytes encode(const Lost& lost) { return encode_fields(lost); }
Bytes encode(const std::vector<Event>& events) {
  FieldWriter field;
  list_event_columns(field, events);
  return field.take();
}

Run decode_run(ByteView payload) { return decode_fields<Run>(payload); }
Definitions decode_definitions(ByteView payload) { return decode_fields<Definitions>(payload); }
std::vector<Symbol> decode_symbols(ByteView payload) {
  return decode_fields<std::vector<Symbol>>(payload);
}
Lost decode_lost(ByteView payload) { return decode_fields<Lost>(payload); }
std::vector<Event> decode_events(ByteView payload) {
  FieldReader field(payload);
  std::vector<Event> events;
  list_event_columns(field, events);
  return events;
}

std::vector<std::filesystem::path> list_files(const std::filesystem::path& profile) {
  return list_profile_files(profile, kExtension);
}

std::optional<Event> Event::within(uint64_t from_ns, uint64_t to_ns) const {
  if (end_ns() < from_ns || start_ns >= to_ns) return std::nullopt;
  Event part = *this;
  part.start_ns = std::max(start_ns, from_ns);
  part.duration_ns = std::min(end_ns(), to_ns) - part.start_ns;
  if (part.duration_ns < duration_ns) {
    const double kept = static_cast<double>(part.duration_ns) / duration_ns;
    part.running_ns = std::min<uint64_t>(running_ns * kept, part.duration_ns);
    part.waiting_ns = std::min<uint64_t>(waiting_ns * kept, part.duration_ns - part.running_ns);
  }
  return part;
}

}  // namespace warpglass::format::host
