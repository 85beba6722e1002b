#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "profile/timeline/origin.h"

// What a program did, on one clock. An interval takes 40 bytes, so a long run is read a stretch at
// a time: see reader.h.
namespace warpglass::profile::timeline {

// Each text once, however many intervals and processes have it. The views stay valid.
class Names {
 public:
  Names() { add(""); }
  Names(const Names&) = delete;
  Names& operator=(const Names&) = delete;

  NameId add(std::string_view text);
  const std::string& operator[](NameId id) const { return texts_[id]; }
  [[nodiscard]] size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, NameId> ids_;
};

// What many intervals have in common. A field that does not apply is 0.
struct Detail {
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t registers = 0;
  uint32_t static_shared_bytes = 0;
  uint32_t dynamic_shared_bytes = 0;
  uint32_t local_bytes = 0;
  uint32_t context = 0;
  uint32_t graph = 0;
  uint64_t node = 0;
  uint64_t bytes = 0;  // copied, set, migrated or allocated
  uint32_t faults = 0;
  uint32_t stream = 0;        // that a sync waited for
  uint32_t colour = 0;        // of a range, as ARGB
  uint32_t status = 0;        // what a call returned
  NameId domain = 0;          // of a range; the library of a library call
  NameId text = 0;            // anything else that is worth showing
  uint32_t origin = 0;        // in Timeline::origins
  uint32_t members = 0;       // of a collective, whose group is its text
  bool communicates = false;  // a kernel of NCCL or NVSHMEM, or a call of MPI
  bool pageable = false;      // a copy from or to host memory that is not pinned
  bool requested = false;     // a migration that the program asked for
  bool unclosed = false;      // a range that was still open when the recording ended

  // Of a kernel that stands for all of a graph, as `--graphs whole` records it.
  [[nodiscard]] bool is_whole_graph() const {
    return graph != 0 && node == 0 && grid[0] == 0 && bytes == 0;
  }
  bool operator==(const Detail&) const = default;
};

// One for each physical GPU, however many processes use it.
struct Gpu {
  std::string host;
  std::string uuid;      // as the recording has it
  std::string name;      // "NVIDIA H100 80GB HBM3"
  uint32_t ordinal = 0;  // in the first process that has it
  uint32_t sm_count = 0;
  uint32_t arch = 0;  // these are 0 if the recording lacks them
  uint32_t clock_khz = 0;
  uint64_t dram_bytes_per_s = 0;
};

struct Allocation {
  uint64_t time_ns = 0;
  uint64_t address = 0;
  uint64_t bytes = 0;
  NameId memory = 0;  // "device", "pinned", "managed"
  uint32_t gpu = kNone;
  uint32_t correlation = 0;
  bool frees = false;
  uint32_t origin = 0;
};

struct Span {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;

  [[nodiscard]] uint64_t duration_ns() const { return end_ns - start_ns; }
  [[nodiscard]] bool holds(uint64_t time_ns) const {
    return start_ns <= time_ns && time_ns < end_ns;
  }
};

struct Process {
  // Later times can only come from damage. JavaScript's numbers are exact up to here.
  static constexpr int64_t kLatestNs = int64_t{1} << 53;

  uint32_t file = kNone;  // in Profile::processes; kNone for one that made no CUDA call
  std::string host;
  uint32_t pid = 0;
  std::optional<uint32_t> rank;
  uint64_t start_ns = 0;  // of its recording
  uint64_t end_ns = 0;
  std::vector<Span> pauses;   // from cudaProfilerStop to the next cudaProfilerStart
  bool cut_at_start = false;  // by --delay or cudaProfilerStart
  bool cut_at_end = false;
  bool has_python = false;
  bool lacks_allocations = false;                // those made while recording was off
  uint64_t origin_ns = 0;                        // the timeline's start, on the clock of its file
  std::map<uint32_t, uint32_t> gpus;             // from its own ordinals to Timeline::gpus
  std::map<uint32_t, std::string> thread_names;  // of those that have one
  // Deques, so that references outlive additions.
  std::deque<Track> tracks;
  std::deque<Series> series;
  std::vector<Allocation> allocations;  // by time
  std::vector<Block> blocks;            // of PyTorch's caching allocator in the stretch, by time
  // Where a call has more than one piece of work, as a graph's launch does: all but the first, each
  // with the correlation, by which they are sorted.
  std::vector<std::pair<uint32_t, IntervalRef>> further_work;

  // A time of its file as a time of the timeline.
  [[nodiscard]] uint64_t time_of(uint64_t recorded_ns) const {
    return std::clamp<int64_t>(static_cast<int64_t>(recorded_ns - origin_ns), 0, kLatestNs);
  }
  [[nodiscard]] const Interval& at(IntervalRef place) const {
    return tracks[place.track].intervals[place.index];
  }
  // Calls `visit` with the IntervalRef of each piece of a call's work.
  template <typename Visit>
  void visit_work(const Interval& call, Visit visit) const {
    if (!call.link) return;
    visit(call.link);
    auto next = std::ranges::lower_bound(further_work, call.correlation, {},
                                         &std::pair<uint32_t, IntervalRef>::first);
    for (; next != further_work.end() && next->first == call.correlation; ++next) {
      visit(next->second);
    }
  }
  [[nodiscard]] size_t count_work(const Interval& call) const {
    if (!call.link) return 0;
    return 1 + std::ranges::equal_range(further_work, call.correlation, {},
                                        &std::pair<uint32_t, IntervalRef>::first)
                   .size();
  }
  // The GPU that has all its streams; kNone if there are several, or none.
  [[nodiscard]] uint32_t only_gpu() const;
  // "rank 3 on node7", or "process 4242 on node7".
  [[nodiscard]] std::string label() const;
  // "Thread 4243 (worker)".
  [[nodiscard]] std::string thread_label(uint32_t thread) const;
};

// A kernel's launch, with what stands around it.
struct Launch {
  const Process& process;
  const Track& stream;  // stream.gpu is its GPU
  const Interval& kernel;
  const Interval* call;  // null if that was not recorded
  uint32_t thread;       // the call's; kNone without one
};

struct Field {
  std::string_view label;
  std::variant<uint64_t, std::string> value;
};

// Processes of one host share a clock. Those of different hosts are set side by side by their wall
// clocks, which may disagree: compare durations across hosts, never times.
struct Timeline {
  Names names;  // those of kernels are demangled
  std::vector<Detail> details{1};
  std::vector<Origin> origins{1};  // the first is that of which nothing is known
  std::span<const Gpu> gpus;       // the outline's
  std::deque<Process> processes;   // by rank, then by host and start
  uint64_t end_ns = 0;
  // The tracks have all intervals that start in this time, and some others around them.
  Span stretch{0, UINT64_MAX};
  // Those whose wall clock put their ranks apart from the first host's. They are moved beside them.
  std::vector<std::string> moved_hosts;

  // What the given thread was doing in that time, in a few words; empty if it is not known. Set
  // only where the host was sampled.
  std::function<std::string(const Process&, uint32_t thread, uint64_t from_ns, uint64_t to_ns)>
      host_activity;

  [[nodiscard]] bool empty() const { return processes.empty(); }
  [[nodiscard]] const Origin& origin_of(const Interval& interval) const {
    return origins[details[interval.detail].origin];
  }
  // Those that start in the stretch. Over all stretches, that is each interval once.
  [[nodiscard]] std::span<const Interval> in_stretch(const Track& track) const;
  [[nodiscard]] std::span<const Allocation> allocations_in_stretch(const Process& process) const;
  [[nodiscard]] bool is_last_stretch() const { return stretch.end_ns == UINT64_MAX; }
  // "train.py:12"; empty if the line is not known.
  [[nodiscard]] std::string line_text(const CodeLine& line) const;
  // Its index among the processes. Those without a file all have the one after the last.
  [[nodiscard]] size_t place_of(const Process& process) const {
    return process.file == kNone ? processes.size() : processes_by_file.at(process.file);
  }
  // Null if that file holds no timeline.
  [[nodiscard]] Process* process_of_file(uint32_t file);
  // For Interval::detail, on a track of TrackKind::kOther.
  uint32_t add_text_detail(std::string_view text);
  uint32_t add_origin(const Origin& origin);
  // Those of the stretch, by process, then stream, then start.
  void visit_launches(const std::function<void(const Launch&)>& visitor) const;
  // What there is to say about an interval besides its name and times.
  [[nodiscard]] std::vector<Field> describe(const Process& process, IntervalRef place) const;
  // What a track or series stands under: its thread's label, "GPU 0 (NVIDIA H100)", or "".
  [[nodiscard]] std::string group_of(const Process& process, const Track& track) const;
  [[nodiscard]] std::string gpu_label(uint32_t gpu) const;

  std::unordered_map<uint32_t, uint32_t> processes_by_file;
  std::unordered_map<NameId, uint32_t> details_by_text;
  std::unordered_map<Origin, uint32_t, Origin::Hash> origin_ids{{Origin{}, 0}};
};

// Gives a process's allocations of device memory in the form of PyTorch's, stretch by stretch.
class DeviceBlocks {
 public:
  std::vector<Block> of_stretch(const Timeline& timeline, const Process& process);

 private:
  std::unordered_map<uint64_t, std::pair<uint32_t, uint64_t>> living_;  // with their GPUs and sizes
  std::map<uint32_t, uint64_t> held_;
};

// "kernel", "library_call", "page_faults", as the tables have them.
std::string_view kind_name(Kind kind);

}  // namespace warpglass::profile::timeline
