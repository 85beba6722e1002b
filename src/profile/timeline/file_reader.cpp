#include "profile/timeline/file_reader.h"

#include <bit>

#include <utility>

#include <fmt/format.h>

#include "base/error.h"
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
    hash = std::rotl(hash, 11) + (high << 32 ^ low) * 0x9E3779B97F4A7C15;
  };
  for (size_t i = 0; i < 3; ++i) mix(detail.grid[i], detail.block[i]);
  mix(detail.registers, detail.static_shared_bytes);
  mix(detail.dynamic_shared_bytes, detail.local_bytes);
  mix(detail.context, detail.bytes);
  mix(detail.graph, detail.node);
  mix(detail.faults, detail.stream);
  mix(detail.colour, detail.status);
  mix(detail.domain, detail.text);
  return MixedHash()(hash);
}

uint32_t Dictionary::detail(const Detail& detail) {
  const auto [known, is_new] = details_.try_emplace(detail, timeline_.details.size());
  if (is_new) timeline_.details.push_back(detail);
  return known->second;
}

void FileReader::add(const recorded::Definitions& definitions) {
  recorded::NameId id = definitions.first_name;
  for (const std::string& name : definitions.names) {
    const auto has = [&name](const char* part) { return name.find(part) != std::string::npos; };
    const Text text =
        texts_[id++] = {dictionary_.name(name), has("Synchronize"), is_communication_kernel(name)};
    if (has("Launch") || has("Memcpy") || has("Memset")) launching_calls_.insert(text.id);
  }
  for (const auto& [thread, name] : definitions.threads) process_.thread_names[thread] = name;
  std::erase_if(process_.thread_names, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [stream, name] : definitions.streams) stream_names_[stream] = name;
}

void FileReader::add(const recorded::Batch& batch) {
  recorded::for_each_list(batch, [this](const auto& records) {
    for (const auto& record : records) this->add_record(record);
  });
  // Batches overlap in time. Merging each at once spares the sorting of whole tracks.
  for (auto& [key, held] : tracks_) {
    const auto added = held.intervals.begin() + static_cast<ptrdiff_t>(held.in_order);
    held.in_order = held.intervals.size();
    if (added == held.intervals.end()) continue;
    if (!std::is_sorted(added, held.intervals.end(), starts_before))
      std::stable_sort(added, held.intervals.end(), starts_before);
    std::inplace_merge(std::upper_bound(held.intervals.begin(), added, *added, starts_before),
                       added, held.intervals.end(), starts_before);
  }
}

FileReader::Text FileReader::text_of(recorded::NameId name) {
  const auto known = texts_.find(name);
  if (known != texts_.end()) return known->second;
  return {dictionary_.name(name == 0 ? "" : "(unknown)")};
}

// Memory can lie on a GPU on which the process has no context, and which its file does not
// describe.
uint32_t FileReader::gpu_of(uint32_t ordinal) {
  if (last_gpu_.first != ordinal) {
    const auto known = process_.gpus.find(ordinal);
    last_gpu_ = {ordinal, known != process_.gpus.end() ? known->second : kNone};
  }
  return last_gpu_.second;
}

[[gnu::always_inline]] inline void FileReader::add_interval(const TrackKey& key,
                                                            const Interval& recorded) {
  if (last_track_ == nullptr || last_track_->first != key)
    last_track_ = &*tracks_.try_emplace(key).first;
  // Room that is never written costs no memory, while moving millions of intervals costs time.
  constexpr size_t kManyIntervals = 1 << 16;
  std::vector<Interval>& intervals = last_track_->second.intervals;
  if (intervals.size() >= kManyIntervals && intervals.size() == intervals.capacity()) {
    intervals.reserve(4 * intervals.size());
  }
  Interval& interval = intervals.emplace_back(recorded);
  interval.start_ns = process_.time_of(recorded.start_ns);
  interval.end_ns = std::max(interval.start_ns, process_.time_of(recorded.end_ns));
}

void FileReader::add_record(const recorded::Call& call) {
  const Text text = text_of(call.name);
  add_interval({TrackKind::kCalls, call.thread, 0},
               {.start_ns = call.start_ns,
                .end_ns = call.end_ns,
                .name = text.id,
                .detail = call.result == 0 ? 0 : dictionary_.detail({.status = call.result}),
                .correlation = call.correlation,
                .kind = text.synchronizes ? Kind::kSync : Kind::kCall});
}

[[gnu::always_inline]] inline void FileReader::add_work(const recorded::Work& work, Kind kind,
                                                        NameId name, Detail detail) {
  if (gpu_of(work.gpu) == kNone) fail("it is damaged (GPU {} is not defined)", work.gpu);
  detail.context = work.context;
  detail.graph = work.graph;
  detail.node = work.node;
  add_interval({TrackKind::kStream, gpu_of(work.gpu), work.stream},
               {.start_ns = work.start_ns,
                .end_ns = work.end_ns,
                .name = name,
                .detail = dictionary_.detail(detail),
                .correlation = work.correlation,
                .kind = kind});
}

void FileReader::add_record(const recorded::Kernel& kernel) {
  const Text text = text_of(kernel.name);
  add_work(kernel, Kind::kKernel, dictionary_.demangled(text.id),
           {.grid = kernel.grid,
            .block = kernel.block,
            .registers = kernel.registers,
            .static_shared_bytes = kernel.static_shared_bytes,
            .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
            .local_bytes = kernel.local_bytes,
            .communicates = text.communicates});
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
  process_.allocations.push_back({process_.time_of(allocation.time_ns), allocation.address,
                                  allocation.bytes, memory, gpu_of(allocation.gpu),
                                  allocation.correlation, allocation.is_release});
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
  add_interval({TrackKind::kUnifiedMemory, on_host ? kNone : gpu_of(paging.gpu), migrates},
               {.start_ns = paging.start_ns,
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
  const bool is_mpi =
      range.kind == recorded::Range::Kind::kLibrary && dictionary_.text(domain) == "MPI";
  add_interval({TrackKind::kRanges, range.thread, 0},
               {.start_ns = range.start_ns,
                .end_ns = range.end_ns,
                .name = text_of(range.name).id,
                .detail = dictionary_.detail({.bytes = range.bytes,
                                              .colour = range.colour,
                                              .domain = domain,
                                              .text = text_of(range.group).id,
                                              .members = range.members,
                                              .communicates = is_mpi,
                                              .unclosed = range.is_open}),
                .kind = kKinds.at(static_cast<size_t>(range.kind))});
}

void FileReader::add_record(const recorded::Overhead& overhead) {
  using Cause = recorded::Overhead::Kind;
  const char* const name =
      word_for(overhead.kind, {"Recording", "Compiling PTX", "Loading a module",
                               "Loading a function", "Launch queue full"});
  add_interval({TrackKind::kOverhead, overhead.thread == 0 ? kNone : overhead.thread, 0},
               {.start_ns = overhead.start_ns,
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
            .gpu = owner,
            .stream = part};
  }
  if (kind == TrackKind::kUnifiedMemory) {
    return {.kind = kind, .name = part != 0 ? "Migrations" : "Page faults", .gpu = owner};
  }
  return {.kind = kind,
          .name = word_for(kind, {"NVTX and libraries", "CUDA calls", "Overhead"}),
          .thread = owner};
}

void FileReader::make_tracks(Span stretch) {
  last_track_ = nullptr;
  std::erase_if(tracks_, [](const auto& entry) { return entry.second.intervals.empty(); });
  for (auto& [key, held] : tracks_) {
    Track& track = process_.tracks.emplace_back(new_track(key));
    track.intervals = std::move(held.intervals);
    track.arrange();
  }
  std::ranges::stable_sort(process_.allocations, {}, &Allocation::time_ns);
  link_calls(process_, std::exchange(call_details_, {}));
  project_ranges(process_, threads_with_ranges_, stretch);
}

// Later work needs its call, the ranges around that, and all that happened since the last work.
uint64_t FileReader::oldest_needed_ns(const Timeline& timeline) const {
  // A launch that is older than this and has no work yet is taken to make none.
  constexpr size_t kMostQueuedCalls = 16'384;
  uint64_t oldest_ns = timeline.stretch.end_ns;
  const auto need = [&](const Interval& work) {
    oldest_ns =
        std::min({oldest_ns, work.start_ns, (work.link ? process_.at(work.link) : work).start_ns});
  };
  const Interval* last_work = nullptr;
  for (const Track& track : process_.tracks) {
    const auto later =
        std::ranges::lower_bound(track.intervals, timeline.stretch.end_ns, {}, &Interval::start_ns);
    const std::span earlier(track.intervals.begin(), later);
    if (track.kind == TrackKind::kStream) {
      std::for_each(later, track.intervals.end(), need);
      if (earlier.empty()) continue;
      // The rest of a graph's nodes may still come.
      if (earlier.back().end_ns >= timeline.stretch.start_ns) need(earlier.back());
      if (last_work == nullptr || earlier.back().end_ns > last_work->end_ns)
        last_work = &earlier.back();
    } else if (track.kind == TrackKind::kCalls) {
      for (const Interval& call : earlier.last(std::min(earlier.size(), kMostQueuedCalls))) {
        if (!call.link && call.start_ns >= whole_from_ns_ && launching_calls_.contains(call.name))
          oldest_ns = std::min(oldest_ns, call.start_ns);
      }
    }
  }
  if (last_work != nullptr) need(*last_work);
  return oldest_ns;
}

FileReader::Kept FileReader::end_stretch(const Timeline& timeline) {
  // Of each track. The analyses look a few calls back, and a GPU may idle for hours.
  constexpr ptrdiff_t kFewestKept = 64;
  constexpr ptrdiff_t kMostKept = 65'536;
  const uint64_t end_ns = timeline.stretch.end_ns;
  whole_from_ns_ = std::max(whole_from_ns_, oldest_needed_ns(timeline));
  Kept kept{.whole_from_ns = whole_from_ns_};
  auto track = process_.tracks.begin();
  for (auto& [key, held] : tracks_) {
    std::vector<Interval>& intervals = held.intervals = std::move(track++->intervals);
    const Interval* const later =
        std::to_address(std::ranges::lower_bound(intervals, end_ns, {}, &Interval::start_ns));
    std::erase_if(intervals, [&](const Interval& interval) {
      const ptrdiff_t age = later - &interval;
      return process_.end_ns < end_ns ||
             (age > kFewestKept && interval.end_ns < (age > kMostKept ? end_ns : whole_from_ns_));
    });
    for (Interval& interval : intervals) {
      interval.link = {};
      if (interval.correlation != 0 && interval.start_ns >= whole_from_ns_)
        kept.first_call = std::min(kept.first_call, interval.correlation);
    }
    kept.intervals += held.in_order = intervals.size();
  }
  process_.tracks.clear();
  process_.further_work.clear();
  std::erase_if(process_.allocations,
                [&](const Allocation& each) { return each.time_ns < end_ns; });
  if (kept.first_call == UINT32_MAX) kept.first_call = 0;
  return kept;
}

}  // namespace warpglass::profile::timeline
