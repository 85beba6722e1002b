#include "profile/timeline/timeline.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpglass::profile::timeline {
namespace {

std::string size_in_three(const std::array<uint32_t, 3>& size) {
  return fmt::format("{}x{}x{}", size[0], size[1], size[2]);
}

void describe_detail(const Detail& detail, const Names& names, std::vector<Field>& fields) {
  const auto add = [&](std::string_view label, uint64_t value) {
    if (value != 0) fields.push_back({label, value});
  };
  if (detail.grid[0] != 0) {
    fields.push_back({"grid", size_in_three(detail.grid)});
    fields.push_back({"block", size_in_three(detail.block)});
  }
  add("registers", detail.registers);
  add("static_shared_bytes", detail.static_shared_bytes);
  add("dynamic_shared_bytes", detail.dynamic_shared_bytes);
  add("local_bytes", detail.local_bytes);
  add("waits_for_stream", detail.stream);
  add("bytes", detail.bytes);
  add("ranks", detail.members);
  add("faults", detail.faults);
  add("status", detail.status);
  if (detail.graph != 0) {
    fields.push_back({"graph", detail.graph});
    fields.push_back({"node", detail.node});
  }
  if (detail.domain != 0) fields.push_back({"domain", names[detail.domain]});
  if (detail.unclosed) fields.push_back({"note", "still open when the recording ended"});
  if (detail.text != 0) fields.push_back({"detail", names[detail.text]});
}

template <typename Item>
std::span<const Item> part_in(Span span, const std::vector<Item>& items, uint64_t Item::*time) {
  return {std::ranges::lower_bound(items, span.start_ns, {}, time),
          std::ranges::lower_bound(items, span.end_ns, {}, time)};
}

}  // namespace

NameId Names::add(std::string_view text) {
  if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
  const auto id = static_cast<NameId>(texts_.size());
  ids_.emplace(texts_.emplace_back(text), id);
  return id;
}

uint32_t Process::only_gpu() const {
  uint32_t gpu = kNone;
  for (const Track& track : tracks) {
    if (track.kind != TrackKind::kStream) continue;
    if (gpu != kNone && gpu != track.gpu) return kNone;
    gpu = track.gpu;
  }
  return gpu;
}

std::string Process::label() const {
  return fmt::format("{} {} on {}", rank ? "rank" : "process", rank.value_or(pid), host);
}

std::string Process::thread_label(uint32_t thread) const {
  const auto name = thread_names.find(thread);
  if (name == thread_names.end()) return fmt::format("Thread {}", thread);
  return fmt::format("Thread {} ({})", thread, name->second);
}

Process* Timeline::process_of_file(uint32_t file) {
  const auto found = processes_by_file.find(file);
  return found == processes_by_file.end() ? nullptr : &processes[found->second];
}

uint32_t Timeline::add_text_detail(std::string_view text) {
  const NameId name = names.add(text);
  const auto [known, is_new] = details_by_text.try_emplace(name, details.size());
  if (is_new) details.push_back({.text = name});
  return known->second;
}

size_t Origin::Hash::operator()(const Origin& origin) const {
  size_t hash = origin.continues;
  for (const uint32_t part : {origin.line.file, origin.line.line, origin.entry.line, origin.op,
                              origin.inputs, origin.module})
    hash = (hash ^ hash >> 29 ^ part) * 0x9E3779B97F4A7C15;
  return hash;
}

uint32_t Timeline::add_origin(const Origin& origin) {
  const auto [known, is_new] = origin_ids.try_emplace(origin, origins.size());
  if (is_new) origins.push_back(origin);
  return known->second;
}

std::span<const Interval> Timeline::in_stretch(const Track& track) const {
  return part_in(stretch, track.intervals, &Interval::start_ns);
}

std::span<const Allocation> Timeline::allocations_in_stretch(const Process& process) const {
  return part_in(stretch, process.allocations, &Allocation::time_ns);
}

void Timeline::visit_launches(const std::function<void(const Launch&)>& visitor) const {
  for (const Process& process : processes) {
    for (const Track& track : process.tracks) {
      if (track.kind != TrackKind::kStream) continue;
      for (const Interval& work : in_stretch(track)) {
        if (work.kind != Kind::kKernel) continue;
        visitor({process, track, work, work.link ? &process.at(work.link) : nullptr,
                 work.link ? process.tracks[work.link.track].thread : kNone});
      }
    }
  }
}

std::vector<Field> Timeline::describe(const Process& process, IntervalRef place) const {
  const Track& track = process.tracks[place.track];
  const Interval& interval = track.intervals[place.index];
  std::vector<Field> fields;
  describe_detail(details[interval.detail], names, fields);
  const Origin& origin = origin_of(interval);
  if (origin.line.line != 0) fields.push_back({"line", line_text(origin.line)});
  for (const auto& [label, name] : {std::pair("module", origin.module),
                                    {"operator", origin.op},
                                    {"inputs", origin.inputs},
                                    {"fuses", origin.fused}}) {
    if (name != 0) fields.push_back({label, names[name]});
  }
  if (interval.correlation != 0) fields.push_back({"correlation", interval.correlation});
  if (track.kind == TrackKind::kStream && interval.link) {
    fields.push_back({"call", names[process.at(interval.link).name]});
    fields.push_back({"thread", process.tracks[interval.link.track].thread});
  }
  const IntervalRef range = track.kind == TrackKind::kProjected ? interval.link : place;
  const std::vector<Load>& loads = process.tracks[range.track].loads;
  if (!loads.empty() && loads[range.index].launches != 0) {
    fields.push_back({"launches", loads[range.index].launches});
    fields.push_back({"gpu_ns", loads[range.index].gpu_ns});
  }
  return fields;
}

std::string Timeline::line_text(const CodeLine& line) const {
  const std::string& file = names[line.file];
  return line.line == 0 ? "" : fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line.line);
}

std::vector<Block> DeviceBlocks::of_stretch(const Timeline& timeline, const Process& process) {
  std::vector<Block> blocks;
  for (const Allocation& each : timeline.allocations_in_stretch(process)) {
    const std::string& memory = timeline.names[each.memory];
    if (memory != "device" && memory != "array") continue;
    if (const auto old = living_.extract(each.address))
      held_[old.mapped().first] -= old.mapped().second;
    const uint64_t bytes = each.frees ? 0 : each.bytes;
    if (bytes != 0) living_[each.address] = {each.gpu, bytes};
    const uint64_t total = held_[each.gpu] += bytes;
    blocks.push_back({each.time_ns, each.address, bytes, total, total, each.gpu, each.origin});
  }
  return blocks;
}

std::string Timeline::group_of(const Process& process, const Track& track) const {
  if (track.gpu != kNone) return gpu_label(track.gpu);
  return track.thread != kNone ? process.thread_label(track.thread) : "";
}

std::string Timeline::gpu_label(uint32_t gpu) const {
  if (gpu >= gpus.size()) return "";
  const std::string& name = gpus[gpu].name;
  return fmt::format("GPU {}{}", gpus[gpu].ordinal, name.empty() ? "" : " (" + name + ")");
}

std::string_view kind_name(Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"kernel", "copy", "memset", "call", "sync", "range", "start_end_range", "mark",
       "library_call", "page_faults", "migration", "loading", "queue_full", "recording", "other"});
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace warpglass::profile::timeline
