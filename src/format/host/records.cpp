#include "format/host/records.h"

#include <algorithm>

#include "base/error.h"
#include "format/folder/profile_files.h"

namespace warpglass::format::host {
namespace {

// No sum of such times overflows.
constexpr uint64_t kLatestHostTime = uint64_t{1} << 62;

uint64_t folded_sign(uint64_t difference) {
  return (difference << 1) ^ static_cast<uint64_t>(static_cast<int64_t>(difference) >> 63);
}

uint64_t unfolded_sign(uint64_t folded) { return (folded >> 1) ^ (0 - (folded & 1)); }

// Calls `column` with each field and what the previous event predicts for it.
template <typename Column>
void for_each_event_column(Column column) {
  const auto nothing = [](const Event&) { return uint64_t{0}; };
  column(&Event::kind, nothing);
  column(&Event::pid, [](const Event& last) { return last.pid; });
  column(&Event::tid, [](const Event& last) { return last.tid; });
  column(&Event::duration_ns, nothing);
  column(&Event::start_ns, [](const Event& last) { return last.end_ns(); });
  column(&Event::stack, nothing);
  column(&Event::core, nothing);
  column(&Event::correlation, [](const Event& last) { return last.correlation; });
  column(&Event::running_ns, nothing);
  column(&Event::waiting_ns, nothing);
}

Location read_location(ByteReader& reader) { return {reader.varint32(), reader.varint()}; }

}  // namespace

Bytes encode(const Run& run) {
  Bytes bytes;
  append_blob(bytes, view_of(run.host));
  append_varints(bytes, {folded_sign(run.realtime_offset_ns), run.shortest_call_ns,
                         run.sample_period_ns, run.samples_system_time});
  append_blob(bytes, view_of(run.refusal));
  return bytes;
}

Run decode_run(ByteView payload) {
  ByteReader reader(payload);
  return {reader.text(),        static_cast<int64_t>(unfolded_sign(reader.varint())),
          reader.varint(),      reader.varint32(),
          reader.varint() != 0, reader.text()};
}

Bytes encode(const Definitions& definitions) {
  Bytes bytes;
  append_varint(bytes, definitions.modules.size());
  for (const std::string& path : definitions.modules) append_blob(bytes, view_of(path));
  append_varint(bytes, definitions.stacks.size());
  uint64_t last_caller = 0;
  for (const auto& [caller, location] : definitions.stacks) {
    append_varints(bytes, {folded_sign(caller - last_caller), location.module, location.address});
    last_caller = caller;
  }
  append_varint(bytes, definitions.threads.size());
  for (const ThreadName& thread : definitions.threads) {
    append_varints(bytes, {thread.pid, thread.tid});
    append_blob(bytes, view_of(thread.name));
  }
  return bytes;
}

Definitions decode_definitions(ByteView payload) {
  ByteReader reader(payload);
  Definitions definitions;
  for (size_t left = reader.count(); left > 0; --left) definitions.modules.push_back(reader.text());
  uint32_t caller = 0;
  for (size_t left = reader.count(); left > 0; --left) {
    caller += unfolded_sign(reader.varint());
    definitions.stacks.push_back({caller, read_location(reader)});
  }
  for (size_t left = reader.count(); left > 0; --left) {
    definitions.threads.push_back({reader.varint32(), reader.varint32(), reader.text()});
  }
  return definitions;
}

Bytes encode(const std::vector<Event>& events) {
  Bytes bytes;
  append_varint(bytes, events.size());
  for_each_event_column([&](auto field, auto predicted) {
    const Event none;
    const Event* last = &none;
    for (const Event& event : events) {
      append_varint(bytes, folded_sign(static_cast<uint64_t>(event.*field) - predicted(*last)));
      last = &event;
    }
  });
  return bytes;
}

std::vector<Event> decode_events(ByteView payload) {
  ByteReader reader(payload);
  const size_t count = reader.count();
  if (count > kMaxChunkEvents) fail("a chunk has more than {} host events", kMaxChunkEvents);
  std::vector<Event> events(count);
  for_each_event_column([&]<typename Value>(Value Event::*field, auto predicted) {
    const Event none;
    const Event* last = &none;
    for (Event& event : events) {
      event.*field = static_cast<Value>(unfolded_sign(reader.varint()) + predicted(*last));
      last = &event;
    }
  });
  for (const Event& event : events) {
    if (std::max(event.start_ns, event.duration_ns) > kLatestHostTime ||
        event.running_ns > event.duration_ns ||
        event.waiting_ns > event.duration_ns - event.running_ns) {
      fail("a host event has impossible times");
    }
  }
  return events;
}

Bytes encode(const std::vector<Symbol>& symbols) {
  Bytes bytes;
  append_varint(bytes, symbols.size());
  for (const auto& [location, frames] : symbols) {
    append_varints(bytes, {location.module, location.address, frames.size()});
    for (const SourceFrame& frame : frames) {
      append_blob(bytes, view_of(frame.symbol));
      append_blob(bytes, view_of(frame.file));
      append_varint(bytes, frame.line);
    }
  }
  return bytes;
}

std::vector<Symbol> decode_symbols(ByteView payload) {
  ByteReader reader(payload);
  std::vector<Symbol> symbols;
  for (size_t left = reader.count(); left > 0; --left) {
    Symbol& symbol = symbols.emplace_back(Symbol{read_location(reader)});
    for (size_t frames = reader.count(); frames > 0; --frames) {
      symbol.frames.push_back({reader.text(), reader.text(), reader.varint32()});
    }
  }
  return symbols;
}

Bytes encode(const Lost& lost) {
  Bytes bytes;
  append_varints(bytes,
                 {lost.samples, lost.switches, lost.calls, lost.launches, lost.completed_stacks});
  return bytes;
}

Lost decode_lost(ByteView payload) {
  ByteReader reader(payload);
  return {reader.varint(), reader.varint(), reader.varint(), reader.varint(), reader.varint()};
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
