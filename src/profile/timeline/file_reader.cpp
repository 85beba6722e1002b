#include "profile/timeline/file_reader.h"

#include <fmt/format.h>

#include "base/names.h"
#include "profile/timeline/links.h"

namespace warpglass::profile::timeline {
namespace {

namespace recorded = format::timeline;

template <typename Enum>
const char* word_for(Enum value, std::initializer_list<const char*> words) {
  const auto index = static_cast<size_t>(value);
  return index < words.size() ? words.begin()[index] : "unknown";
}

const char* memory_word(recorded::Memory memory) {
  return word_for(memory, {"unknown", "pageable", "pinned", "device", "array", "managed"});
}

}  // namespace

NameId Dictionary::demangled(NameId symbol) {
  if (symbol >= demangled_.size()) demangled_.resize(symbol + 1);
  if (demangled_[symbol] == 0) demangled_[symbol] = name(demangle(timeline_.names[symbol]));
  return demangled_[symbol];
}

size_t Dictionary::DetailHash::operator()(const Detail& detail) const {
  size_t hash = 0;
  const auto mix = [&hash](uint64_t high, uint64_t low) {
    hash = (hash ^ hash >> 29 ^ high << 32 ^ low) * 0x9E3779B97F4A7C15;
  };
  for (size_t i = 0; i < 3; ++i) mix(detail.grid[i], detail.block[i]);
  mix(detail.registers, detail.static_shared_bytes);
  mix(detail.dynamic_shared_bytes, detail.local_bytes);
  mix(detail.context, detail.bytes);
  mix(detail.graph, detail.node);
  mix(detail.faults, detail.stream);
  mix(detail.colour, detail.status);
  mix(detail.domain, detail.text);
  return hash;
}

uint32_t Dictionary::detail(const Detail& detail) {
  const auto [known, is_new] = details_.try_emplace(detail, timeline_.details.size());
  if (is_new) timeline_.details.push_back(detail);
  return known->second;
}

uint32_t Dictionary::gpu(const Gpu& gpu) {
  const std::string identity = gpu.uuid.empty() ? std::to_string(gpu.ordinal) : gpu.uuid;
  const auto [known, is_new] = gpus_.try_emplace({gpu.host, identity}, timeline_.gpus.size());
  if (is_new) timeline_.gpus.push_back(gpu);
  return known->second;
}

void FileReader::add(const recorded::Definitions& definitions) {
  recorded::NameId id = definitions.first_name;
  for (const std::string& name : definitions.names) {
    texts_[id++] = {dictionary_.name(name), name.find("Synchronize") != std::string::npos};
  }
  for (const recorded::Gpu& gpu : definitions.gpus) {
    process_.gpus[gpu.id] =
        dictionary_.gpu({process_.host, gpu.uuid, gpu.name, gpu.id, gpu.sm_count, gpu.arch});
  }
  for (const recorded::GpuSpeed& speed : definitions.speeds)
    dictionary_.set_speed(gpu_of(speed.gpu), speed);
  for (const auto& [thread, name] : definitions.threads) process_.thread_names[thread] = name;
  for (const auto& [stream, name] : definitions.streams) stream_names_[stream] = name;
}

void FileReader::add(const recorded::Batch& batch) {
  recorded::for_each_list(batch, [this](const auto& records) {
    for (const auto& record : records) this->add_record(record);
  });
}

FileReader::Text FileReader::text_of(recorded::NameId name) {
  const auto known = texts_.find(name);
  if (known != texts_.end()) return known->second;
  return {dictionary_.name(name == 0 ? "" : "(unknown)")};
}

uint32_t FileReader::gpu_of(uint32_t ordinal) {
  const auto [known, is_new] = process_.gpus.try_emplace(ordinal);
  if (is_new) known->second = dictionary_.gpu({.host = process_.host, .ordinal = ordinal});
  return known->second;
}

std::vector<Interval>& FileReader::intervals_of(const TrackKey& key) {
  // Room that is never written costs no memory, while moving millions of intervals costs time.
  constexpr size_t kManyIntervals = 1 << 16;
  std::vector<Interval>& intervals = tracks_[key];
  if (intervals.size() >= kManyIntervals && intervals.size() == intervals.capacity()) {
    intervals.reserve(4 * intervals.size());
  }
  return intervals;
}

void FileReader::add_record(const recorded::Call& call) {
  const Text text = text_of(call.name);
  intervals_of({TrackKind::kCalls, call.thread, 0})
      .push_back({.start_ns = call.start_ns,
                  .end_ns = call.end_ns,
                  .name = text.id,
                  .detail = call.result == 0 ? 0 : dictionary_.detail({.status = call.result}),
                  .correlation = call.correlation,
                  .kind = text.synchronizes ? Kind::kSync : Kind::kCall});
}

void FileReader::add_work(const recorded::Work& work, Kind kind, NameId name, Detail detail) {
  detail.context = work.context;
  detail.graph = work.graph;
  detail.node = work.node;
  intervals_of({TrackKind::kStream, work.gpu, work.stream})
      .push_back({.start_ns = work.start_ns,
                  .end_ns = work.end_ns,
                  .name = name,
                  .detail = dictionary_.detail(detail),
                  .correlation = work.correlation,
                  .kind = kind});
}

void FileReader::add_record(const recorded::Kernel& kernel) {
  add_work(kernel, Kind::kKernel, dictionary_.demangled(text_of(kernel.name).id),
           {.grid = kernel.grid,
            .block = kernel.block,
            .registers = kernel.registers,
            .static_shared_bytes = kernel.static_shared_bytes,
            .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
            .local_bytes = kernel.local_bytes});
}

void FileReader::add_record(const recorded::Copy& copy) {
  const char* const name =
      word_for(copy.direction, {"Copy", "Copy host to device", "Copy device to host",
                                "Copy device to device", "Copy host to host", "Copy peer to peer"});
  const bool crosses = copy.direction == recorded::Direction::kHostToDevice ||
                       copy.direction == recorded::Direction::kDeviceToHost;
  const std::string memories =
      fmt::format("{} to {}", memory_word(copy.from), memory_word(copy.to));
  add_work(copy, Kind::kCopy, dictionary_.name(name),
           {.bytes = copy.bytes,
            .text = dictionary_.name(memories),
            .pageable = crosses && (copy.from == recorded::Memory::kPageable ||
                                    copy.to == recorded::Memory::kPageable)});
}

void FileReader::add_record(const recorded::Memset& memset) {
  add_work(memset, Kind::kMemset, dictionary_.name("Memset"),
           {.bytes = memset.bytes, .text = dictionary_.name(memory_word(memset.memory))});
}

void FileReader::add_record(const recorded::Sync& sync) {
  if (sync.kind != recorded::Sync::Kind::kStream) return;
  call_details_.emplace_back(sync.correlation, dictionary_.detail({.stream = sync.stream}));
}

void FileReader::add_record(const recorded::Allocation& allocation) {
  const NameId memory = dictionary_.name(memory_word(allocation.memory));
  process_.allocations.push_back(
      {allocation.time_ns, allocation.address, allocation.bytes, memory,
       allocation.gpu == recorded::kNoGpu ? kNone : gpu_of(allocation.gpu), allocation.correlation,
       allocation.is_release});
  call_details_.emplace_back(allocation.correlation,
                             dictionary_.detail({.bytes = allocation.bytes, .text = memory}));
}

void FileReader::add_record(const recorded::Paging& paging) {
  using Paging = recorded::Paging;
  const bool migrates = paging.kind <= Paging::Kind::kBetweenDevices;
  const bool faults =
      paging.kind == Paging::Kind::kGpuFaults || paging.kind == Paging::Kind::kCpuFault;
  const char* const name = word_for(
      paging.kind, {"Migration to device", "Migration to host", "Migration between devices",
                    "GPU page faults", "CPU page faults", "Thrashing", "Throttled for thrashing"});
  const char* const cause = word_for(paging.cause, {"", "requested", "page fault", "driver's guess",
                                                    "eviction", "access counters"});
  const bool on_host = paging.kind == Paging::Kind::kCpuFault;
  intervals_of({TrackKind::kUnifiedMemory, on_host ? recorded::kNoGpu : paging.gpu, migrates})
      .push_back({.start_ns = paging.start_ns,
                  .end_ns = paging.end_ns,
                  .name = dictionary_.name(name),
                  .detail = dictionary_.detail({.bytes = paging.bytes,
                                                .faults = paging.faults,
                                                .text = dictionary_.name(cause),
                                                .requested = paging.cause == Paging::Cause::kUser}),
                  .kind = migrates ? Kind::kMigration
                          : faults ? Kind::kPageFaults
                                   : Kind::kOther});
}

void FileReader::add_record(const recorded::Range& range) {
  constexpr std::array kKinds{Kind::kRange, Kind::kStartEndRange, Kind::kMark, Kind::kLibraryCall};
  // CUB, Thrust and NCCL push ranges on whichever thread calls them.
  const NameId domain = text_of(range.domain).id;
  if (range.kind == recorded::Range::Kind::kPushed && dictionary_.text(domain) != "CCCL" &&
      dictionary_.text(domain) != "NCCL") {
    threads_with_ranges_.insert(range.thread);
  }
  intervals_of({TrackKind::kRanges, range.thread, 0})
      .push_back({.start_ns = range.start_ns,
                  .end_ns = range.end_ns,
                  .name = text_of(range.name).id,
                  .detail = dictionary_.detail(
                      {.colour = range.colour, .domain = domain, .unclosed = range.is_open}),
                  .kind = kKinds.at(static_cast<size_t>(range.kind))});
}

void FileReader::add_record(const recorded::Overhead& overhead) {
  using Cause = recorded::Overhead::Kind;
  const char* const name =
      word_for(overhead.kind, {"Recording", "Compiling PTX", "Loading a module",
                               "Loading a function", "Launch queue full"});
  intervals_of({TrackKind::kOverhead, overhead.thread == 0 ? kNone : overhead.thread, 0})
      .push_back({.start_ns = overhead.start_ns,
                  .end_ns = overhead.end_ns,
                  .name = dictionary_.name(name),
                  .kind = overhead.kind == Cause::kRecording           ? Kind::kRecording
                          : overhead.kind == Cause::kCommandBufferFull ? Kind::kQueueFull
                                                                       : Kind::kLoading});
}

Track FileReader::new_track(const TrackKey& key) {
  const auto [kind, owner, part] = key;
  if (kind == TrackKind::kStream) {
    const std::string& label = stream_names_[part];
    return {.kind = kind,
            .name = fmt::format("Stream {}{}", part, label.empty() ? "" : " (" + label + ")"),
            .gpu = gpu_of(owner),
            .stream = part};
  }
  if (kind == TrackKind::kUnifiedMemory) {
    return {.kind = kind,
            .name = part != 0 ? "Migrations" : "Page faults",
            .gpu = owner == recorded::kNoGpu ? kNone : gpu_of(owner)};
  }
  return {.kind = kind,
          .name = word_for(kind, {"NVTX and libraries", "CUDA calls", "Overhead"}),
          .thread = owner};
}

void FileReader::set_bounds() {
  process_.start_ns = windows_.empty() ? UINT64_MAX : windows_.begin()->first;
  uint64_t paused_ns = 0;
  for (const auto& [start_ns, window] : windows_) {
    if (paused_ns != 0 && paused_ns < start_ns) process_.pauses.push_back({paused_ns, start_ns});
    paused_ns = window.end_ns;
    process_.end_ns = std::max({process_.end_ns, start_ns, window.end_ns});
    process_.cut_at_end = window.cut_at_end;
  }
  process_.cut_at_start = !windows_.empty() && windows_.begin()->second.cut_at_start;
  process_.lacks_allocations = (process_.cut_at_start || !process_.pauses.empty()) &&
                               !windows_.begin()->second.follows_allocations;
  for (const Track& track : process_.tracks) {
    process_.start_ns = std::min(process_.start_ns, track.intervals.front().start_ns);
    process_.end_ns = std::max(process_.end_ns, track.reach_ns.back());
  }
  process_.start_ns = std::min(process_.start_ns, process_.end_ns);
}

void FileReader::finish() {
  for (auto& [key, intervals] : tracks_) {
    Track& track = process_.tracks.emplace_back(new_track(key));
    track.intervals = std::move(intervals);
    track.arrange();
  }
  std::erase_if(process_.thread_names, [](const auto& entry) { return entry.second.empty(); });
  std::ranges::stable_sort(process_.allocations, {}, &Allocation::time_ns);
  set_bounds();
  link_calls(process_, call_details_);
  project_ranges(process_, threads_with_ranges_);
}

std::optional<int64_t> FileReader::wall_clock_offset_ns() const {
  if (windows_.empty()) return std::nullopt;
  return windows_.begin()->second.realtime_offset_ns;
}

}  // namespace warpglass::profile::timeline
