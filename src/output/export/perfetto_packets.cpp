#include "output/export/perfetto_packets.h"

#include <protozero/pbf_writer.hpp>

#include "analysis/wording.h"

namespace warpglass::output {
namespace {

using protozero::pbf_writer;

// Field numbers and values, by message of perfetto_trace.proto.
namespace perfetto {
enum Trace : uint8_t { kPacket = 1 };
enum TracePacket : uint8_t {
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kTrackDescriptor = 60,
};
enum SequenceFlags : uint8_t { kNoFlags = 0, kStateCleared = 1, kNeedsState = 2 };
enum TrackDescriptor : uint8_t {
  kUuid = 1,
  kTrackName = 2,
  kParentUuid = 5,
  kCounter = 8,
  kChildOrdering = 11,
  kSiblingRank = 12,
};
enum CounterDescriptor : uint8_t { kUnitName = 6 };
enum ChildOrdering : uint8_t { kByRank = 3 };
enum TrackEvent : uint8_t {
  kCategoryId = 3,
  kAnnotation = 4,
  kEventType = 9,
  kNameId = 10,
  kTrackUuid = 11,
  kSourceLocationId = 34,
  kCounterValue = 44,
  kFlowId = 47,
};
enum EventType : uint8_t { kSliceBegin = 1, kSliceEnd = 2, kCounterEvent = 4 };
enum DebugAnnotation : uint8_t { kUintValue = 3, kStringValue = 6, kAnnotationName = 10 };
enum InternedData : uint8_t { kEventCategories = 1, kEventNames = 2, kSourceLocations = 4 };
enum EventName : uint8_t { kInternedId = 1, kEventName = 2 };
enum SourceLocation : uint8_t { kFileName = 2, kFunctionName = 3, kLineNumber = 4 };
// Sequence 1 is the tracing service's own.
constexpr uint32_t kOnlySequence = 2;
}  // namespace perfetto

}  // namespace

template <typename Fill>
void PerfettoPackets::write_packet(uint32_t flags, Fill fill) {
  buffer_.clear();
  {
    pbf_writer trace(buffer_);
    pbf_writer packet(trace, perfetto::kPacket);
    packet.add_uint32(perfetto::kSequenceId, perfetto::kOnlySequence);
    if (flags != perfetto::kNoFlags) packet.add_uint32(perfetto::kSequenceFlags, flags);
    fill(packet);
  }
  sink_.write(buffer_);
}

PerfettoPackets::PerfettoPackets(Sink& sink) : sink_(sink) {
  write_packet(perfetto::kStateCleared, [](pbf_writer& /*packet*/) {});
}

PerfettoPackets::Id PerfettoPackets::add_track(Id parent, std::string_view name) {
  return describe_track(parent, name, nullptr);
}

PerfettoPackets::Id PerfettoPackets::add_counter_track(Id parent, std::string_view name,
                                                       std::string_view unit) {
  return describe_track(parent, name, &unit);
}

PerfettoPackets::Id PerfettoPackets::describe_track(Id parent, std::string_view name,
                                                    const std::string_view* counter_unit) {
  ++tracks_;
  write_packet(perfetto::kNoFlags, [&](pbf_writer& packet) {
    pbf_writer track(packet, perfetto::kTrackDescriptor);
    track.add_uint64(perfetto::kUuid, tracks_);
    track.add_string(perfetto::kTrackName, analysis::printable(name));
    if (parent != kNone) track.add_uint64(perfetto::kParentUuid, parent);
    track.add_enum(perfetto::kChildOrdering, perfetto::kByRank);
    track.add_int32(perfetto::kSiblingRank, static_cast<int32_t>(tracks_));
    if (counter_unit == nullptr) return;
    pbf_writer(track, perfetto::kCounter)
        .add_string(perfetto::kUnitName, analysis::printable(*counter_unit));
  });
  return tracks_;
}

// An EventCategory has the fields of an EventName.
void PerfettoPackets::intern_name(uint32_t field, Id id, std::string_view name) {
  write_packet(perfetto::kNeedsState, [&](pbf_writer& packet) {
    pbf_writer interned(packet, perfetto::kInternedData);
    pbf_writer entry(interned, field);
    entry.add_uint64(perfetto::kInternedId, id);
    entry.add_string(perfetto::kEventName, analysis::printable(name));
  });
}

PerfettoPackets::Id PerfettoPackets::add_category(std::string_view name) {
  intern_name(perfetto::kEventCategories, ++categories_, name);
  return categories_;
}

PerfettoPackets::Id PerfettoPackets::add_name(std::string_view name) {
  intern_name(perfetto::kEventNames, ++names_, name);
  return names_;
}

PerfettoPackets::Id PerfettoPackets::add_place(std::string_view function,
                                               const binary::SourceLine& source) {
  write_packet(perfetto::kNeedsState, [&](pbf_writer& packet) {
    pbf_writer interned(packet, perfetto::kInternedData);
    pbf_writer entry(interned, perfetto::kSourceLocations);
    entry.add_uint64(perfetto::kInternedId, ++places_);
    entry.add_string(perfetto::kFunctionName, analysis::printable(function));
    if (source.line == 0) return;
    entry.add_string(perfetto::kFileName, analysis::printable(source.file));
    entry.add_uint32(perfetto::kLineNumber, source.line);
  });
  return places_;
}

void PerfettoPackets::begin(Id track, uint64_t time_ns, const Slice& slice) {
  write_packet(perfetto::kNeedsState, [&](pbf_writer& packet) {
    packet.add_uint64(perfetto::kTimestamp, time_ns);
    pbf_writer event(packet, perfetto::kTrackEvent);
    event.add_enum(perfetto::kEventType, perfetto::kSliceBegin);
    event.add_uint64(perfetto::kTrackUuid, track);
    event.add_uint64(perfetto::kNameId, slice.name);
    if (slice.place != kNone) event.add_uint64(perfetto::kSourceLocationId, slice.place);
    if (slice.category != kNone) event.add_uint64(perfetto::kCategoryId, slice.category);
    for (const uint64_t flow : slice.flows) event.add_fixed64(perfetto::kFlowId, flow);
    for (const auto& [key, value] : slice.arguments) {
      pbf_writer annotation(event, perfetto::kAnnotation);
      annotation.add_string(perfetto::kAnnotationName, key.data(), key.size());
      if (const auto* text = std::get_if<std::string_view>(&value)) {
        annotation.add_string(perfetto::kStringValue, analysis::valid_utf8(*text));
      } else {
        annotation.add_uint64(perfetto::kUintValue, std::get<uint64_t>(value));
      }
    }
  });
}

void PerfettoPackets::end(Id track, uint64_t time_ns) {
  write_packet(perfetto::kNoFlags, [&](pbf_writer& packet) {
    packet.add_uint64(perfetto::kTimestamp, time_ns);
    pbf_writer event(packet, perfetto::kTrackEvent);
    event.add_enum(perfetto::kEventType, perfetto::kSliceEnd);
    event.add_uint64(perfetto::kTrackUuid, track);
  });
}

void PerfettoPackets::count(Id track, uint64_t time_ns, double value) {
  write_packet(perfetto::kNoFlags, [&](pbf_writer& packet) {
    packet.add_uint64(perfetto::kTimestamp, time_ns);
    pbf_writer event(packet, perfetto::kTrackEvent);
    event.add_enum(perfetto::kEventType, perfetto::kCounterEvent);
    event.add_uint64(perfetto::kTrackUuid, track);
    event.add_double(perfetto::kCounterValue, value);
  });
}

}  // namespace warpglass::output
