#include "profile/timeline/outline.h"

#include <numeric>

#include "base/error.h"
#include "format/timeline/codec.h"
#include "profile/profile.h"

namespace warpglass::profile::timeline {
namespace {

// The sums are unsigned, so that a damaged offset wraps around.
struct HostClock {
  uint64_t offset_ns = 0;  // to the wall clock
  Span ranks{UINT64_MAX, 0};
};

// Gives what turns each process's times into common ones. The wall clock may be stepped or slewed
// during a run, so all processes of a host take the offset of its first.
std::vector<uint64_t> common_offsets(Outline& outline,
                                     const std::vector<std::optional<int64_t>>& recorded) {
  constexpr uint64_t kOtherBootNs = 10'000'000'000;
  std::map<std::string_view, HostClock> hosts;
  for (size_t i = 0; i < recorded.size(); ++i) {
    if (recorded[i])
      hosts.try_emplace(outline.processes[i].host, HostClock{uint64_t(*recorded[i])});
  }
  std::vector<uint64_t> offsets;

  for (const Process& process : outline.processes) {
    HostClock& host = hosts[process.host];
    const uint64_t own = recorded[offsets.size()].value_or(host.offset_ns);
    const bool same_boot = own - host.offset_ns + kOtherBootNs < 2 * kOtherBootNs;
    offsets.push_back(same_boot ? host.offset_ns : own);
    if (!process.rank) continue;

    host.ranks.start_ns = std::min(host.ranks.start_ns, process.start_ns + offsets.back());
    host.ranks.end_ns = std::max(host.ranks.end_ns, process.end_ns + offsets.back());
  }
  // The ranks of a job run together. The host that starts in the middle is taken to be right.
  std::vector<Span> spans;
  for (const auto& [name, host] : hosts) {
    if (host.ranks.end_ns != 0) spans.push_back(host.ranks);
  }
  if (spans.empty()) return offsets;
  std::ranges::sort(spans, {}, &Span::start_ns);
  const Span middle = spans[spans.size() / 2];
  const auto is_apart = [middle](const HostClock& host) {
    return host.ranks.end_ns != 0 &&
           (host.ranks.start_ns > middle.end_ns || host.ranks.end_ns < middle.start_ns);
  };
  for (const auto& [name, host] : hosts) {
    if (is_apart(host)) outline.moved_hosts.emplace_back(name);
  }
  for (size_t i = 0; i < offsets.size(); ++i) {
    const HostClock& host = hosts[outline.processes[i].host];
    if (is_apart(host)) offsets[i] += middle.start_ns - host.ranks.start_ns;
  }
  return offsets;
}

// Allocations may be from before the recording began, so they are left out.
format::TimeBounds bounds_of_intervals(format::timeline::Batch& batch) {
  batch.allocations.clear();
  batch.syncs.clear();
  return time_bounds(batch);
}

}  // namespace

void Outline::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                   Profile& profile) {
  using enum format::ChunkType;
  const std::array types{kTimelineWindow, kTimelineDefinitions, kTimelineBatch, kPython, kSensors};
  if (std::ranges::find(types, header.type) == types.end()) return;
  Contents& of_file = contents[profile.processes.size() - 1];
  of_file.fingerprint =
      (of_file.fingerprint ^ header.payload_checksum) * 0x9E3779B97F4A7C15 + header.header_checksum;
  of_file.bytes += header.stored_size;
  if (header.type == kTimelineWindow) {
    const auto window = format::timeline::decode_window(reader.payload());
    Process& process = process_of_last_file(profile);
    process.start_ns = std::min(process.start_ns, window.start_ns);
    windows_[window.start_ns] = window;
  } else if (header.type == kTimelineDefinitions) {
    Process& process = process_of_last_file(profile);
    try {
      add_gpus(format::timeline::decode_definitions(reader.payload()), process);
    } catch (const Error&) {
      // The reader of the records tells of the damage. Their work still counts.
      if (process.gpus.empty()) add_gpus({.gpus = {{}}}, process);
    }
  } else if (header.type == kTimelineBatch) {
    note_bounds(header, reader, process_of_last_file(profile));
  } else if (header.type == kPython) {
    process_of_last_file(profile).has_python = true;
  }
}

Process& Outline::process_of_last_file(const Profile& profile) {
  const auto file = static_cast<uint32_t>(profile.processes.size() - 1);
  if (!processes.empty() && processes.back().file == file) return processes.back();
  finish_file();
  const format::Process& described = profile.processes.back().description;
  Process& process = processes.emplace_back();
  process.file = file;
  process.host = described.host;
  process.pid = described.pid;
  process.rank = profile.processes.back().rank();
  process.start_ns = UINT64_MAX;
  return process;
}

void Outline::add_gpus(const format::timeline::Definitions& definitions, Process& process) {
  for (const format::timeline::Gpu& gpu : definitions.gpus) {
    const std::string identity = gpu.uuid.empty() ? std::to_string(gpu.id) : gpu.uuid;
    const auto [known, is_new] = gpu_ids_.try_emplace({process.host, identity}, gpus.size());
    if (is_new) gpus.push_back({process.host, gpu.uuid, gpu.name, gpu.id, gpu.sm_count, gpu.arch});
    process.gpus[gpu.id] = known->second;
  }
  for (const format::timeline::GpuSpeed& speed : definitions.speeds) {
    const auto gpu = process.gpus.find(speed.gpu);
    if (gpu == process.gpus.end()) continue;
    gpus[gpu->second].clock_khz = speed.clock_khz;
    gpus[gpu->second].dram_bytes_per_s = speed.dram_bytes_per_s;
  }
}

void Outline::note_bounds(const format::ChunkHeader& header, format::ChunkReader& reader,
                          Process& process) {
  process.end_ns = std::max(process.end_ns, header.times.last_ns);
  if (header.times.first_ns >= process.start_ns) return;
  try {
    format::timeline::Batch batch;
    decode_batch(reader.payload(), batch);
    const format::TimeBounds bounds = bounds_of_intervals(batch);
    if (bounds.last_ns == 0) return;
    process.start_ns = std::min(process.start_ns, bounds.first_ns);
    process.end_ns = std::max(process.end_ns, bounds.last_ns);
  } catch (const Error&) {
    // The reader of the records tells of the damage.
  }
}

void Outline::finish_file() {
  if (processes.size() == wall_clock_offsets_ns_.size()) return;
  Process& process = processes.back();
  uint64_t paused_ns = 0;
  for (const auto& [start_ns, window] : windows_) {
    if (paused_ns != 0 && paused_ns < start_ns) process.pauses.push_back({paused_ns, start_ns});
    paused_ns = window.end_ns;
    process.end_ns = std::max({process.end_ns, start_ns, window.end_ns});
    process.cut_at_end = window.cut_at_end;
  }
  process.start_ns = std::min(process.start_ns, process.end_ns);
  std::optional<int64_t>& offset_ns = wall_clock_offsets_ns_.emplace_back();
  if (windows_.empty()) return;
  const format::timeline::Window& first = windows_.begin()->second;
  offset_ns = first.realtime_offset_ns;
  process.cut_at_start = first.cut_at_start;
  process.lacks_allocations =
      (process.cut_at_start || !process.pauses.empty()) && !first.follows_allocations;
  windows_.clear();
}

void Outline::place_in_time() {
  const std::vector<uint64_t> offsets = common_offsets(*this, wall_clock_offsets_ns_);
  // A file that was cut before its first time must not pull the start towards 0.
  uint64_t origin_ns = UINT64_MAX;
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (processes[i].end_ns != 0)
      origin_ns = std::min(origin_ns, processes[i].start_ns + offsets[i]);
  }
  for (size_t i = 0; i < offsets.size(); ++i) {
    Process& process = processes[i];
    process.origin_ns = origin_ns - offsets[i];
    if (process.end_ns == 0) continue;
    const auto shift = [&process](auto& span) {
      span.start_ns = process.time_of(span.start_ns);
      span.end_ns = std::max(span.start_ns, process.time_of(span.end_ns));
    };
    shift(process);
    std::ranges::for_each(process.pauses, shift);
  }
}

void Outline::finish(Profile& profile) {
  finish_file();
  place_in_time();
  std::erase_if(processes,
                [&](const Process& process) { return !profile.ranks.has(process.rank); });
  const auto order = [](const Process& process) {
    return std::tuple(process.rank.value_or(kNone), std::string_view(process.host),
                      process.start_ns, process.file);
  };
  std::ranges::sort(processes, {}, order);
}

void Outline::copy_to(Timeline& timeline, std::span<const uint32_t> chosen) const {
  timeline.gpus = gpus;
  timeline.moved_hosts = moved_hosts;
  for (const uint32_t index : chosen) {
    timeline.processes_by_file[processes[index].file] = timeline.processes.size();
    timeline.processes.push_back(processes[index]);
    timeline.end_ns = std::max(timeline.end_ns, processes[index].end_ns);
  }
}

std::vector<uint32_t> Outline::all() const {
  std::vector<uint32_t> indexes(processes.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  return indexes;
}

const Outline& outline_of(const Profile& profile) { return profile.part<Outline>(); }

}  // namespace warpglass::profile::timeline
