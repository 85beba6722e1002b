#pragma once

#include <span>
#include <utility>
#include <variant>

#include "binary/lines/line_table.h"
#include "output/sink.h"

namespace warpglass::output {

// Writes the TracePackets of one sequence. Tracks, names and places get ids that count from 1.
class PerfettoPackets {
 public:
  using Id = uint64_t;
  using Argument = std::pair<std::string_view, std::variant<uint64_t, std::string_view>>;
  static constexpr Id kNone = 0;

  struct Slice {
    Id name = kNone;
    Id place = kNone;
    std::span<const Argument> arguments;
    std::span<const uint64_t> flows;  // an arrow joins the slices that have one of these
    Id category = kNone;
  };

  explicit PerfettoPackets(Sink& sink);

  // Siblings are shown in the order in which they were added, and those of one name as one track.
  Id add_track(Id parent, std::string_view name);
  Id add_counter_track(Id parent, std::string_view name, std::string_view unit);
  // Gives the first of `count` consecutive ids.
  Id add_flows(uint64_t count) { return std::exchange(flows_, flows_ + count) + 1; }
  Id add_category(std::string_view name);
  Id add_name(std::string_view name);
  Id add_place(std::string_view function, const binary::SourceLine& source);

  void begin(Id track, uint64_t time_ns, Id name, Id place,
             std::initializer_list<Argument> arguments = {}) {
    begin(track, time_ns, Slice{name, place, {arguments.begin(), arguments.end()}});
  }
  void begin(Id track, uint64_t time_ns, const Slice& slice);
  void end(Id track, uint64_t time_ns);
  void count(Id track, uint64_t time_ns, double value);

 private:
  template <typename Fill>
  void write_packet(uint32_t flags, Fill fill);
  Id describe_track(Id parent, std::string_view name, const std::string_view* counter_unit);
  void intern_name(uint32_t field, Id id, std::string_view name);

  Sink& sink_;
  std::string buffer_;
  Id tracks_ = 0;
  Id names_ = 0;
  Id places_ = 0;
  Id categories_ = 0;
  Id flows_ = 0;
};

}  // namespace warpglass::output
