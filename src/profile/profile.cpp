#include "profile/profile.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "format/capture/capture_file.h"
#include "format/chunk_file.h"
#include "format/folder/run_markers.h"
#include "profile/counters/measurement_reader.h"
#include "profile/counters/sm_counts.h"
#include "profile/host/host.h"
#include "profile/limiter/limiter_runs.h"
#include "profile/live/live_counters.h"
#include "profile/ncu/import.h"
#include "profile/probes/probe_results.h"
#include "profile/replay/replays.h"
#include "profile/timeline/outline.h"

namespace warpglass::profile {
namespace {

namespace fs = std::filesystem;
using format::ChunkType;

// The outline comes first, since the others need it. The host may have the whole timeline read.
std::vector<std::shared_ptr<Part>> new_parts() {
  return {
      std::make_shared<timeline::Outline>(),    std::make_shared<host::Host>(),
      std::make_shared<live::LiveCounters>(),   std::make_shared<SmCountSums>(),
      std::make_shared<LimiterRuns>(),          std::make_shared<Replays>(),
      std::make_shared<probes::ProbeResults>(),
  };
}

uint64_t volume(const std::array<uint32_t, 3>& size, uint64_t limit) {
  uint64_t product = 1;
  for (const uint32_t length : size) product = std::min(product * length, limit);
  return product;
}

std::pair<uint32_t, uint32_t> launch_order(const RecordedLaunch& launch) {
  return {launch.context, launch.number};
}

// Reads one file's metadata into a profile's last process.
class MetadataPass {
 public:
  MetadataPass(Profile& profile, SourceLines lines, MeasurementReader& measured)
      : profile_(profile), process_(profile.processes.back()), lines_(lines), measured_(measured) {}

  void read(format::ChunkReader& reader) {
    while (const auto header = reader.next()) {
      try {
        if (is_chosen() || header->type == ChunkType::kProcess) {
          read_chunk(*header, reader);
        } else if (!profile_.parts.empty()) {
          // Times and GPUs keep the numbers that they have in the whole job.
          if (header->type == ChunkType::kEvents) note_time(header->times.first_ns);
          profile_.parts[0]->read(*header, reader, profile_);
        }
      } catch (const Error& error) {
        if (process_.damaged_chunks++ == 0) process_.first_damage = error.what();
      }
    }
    if (!is_chosen()) {
      process_ = {.file = process_.file, .description = process_.description, .ended = true};
      return;
    }
    process_.bytes = reader.size();
    process_.stop_cause = reader.problem();
    std::ranges::sort(process_.launches, {}, launch_order);
    auto& launches = process_.launches;
    const auto same = [](const auto& a, const auto& b) {
      return launch_order(a) == launch_order(b);
    };
    launches.erase(std::unique(launches.begin(), launches.end(), same), launches.end());
  }

 private:
  [[nodiscard]] bool is_chosen() const { return profile_.ranks.has(process_.rank()); }

  void read_chunk(const format::ChunkHeader& header, format::ChunkReader& reader) {
    switch (header.type) {
      case ChunkType::kProcess:
        process_.description = format::decode_process(reader.payload());
        break;
      case ChunkType::kContext: {
        const format::Context context = format::decode_context(reader.payload());
        process_.contexts[context.id] = context;
        break;
      }
      case ChunkType::kModule:
        add_module(format::decode_module(reader.payload()));
        break;
      case ChunkType::kLaunches:
        for (const auto& launch : format::decode_launches(reader.payload())) add_launch(launch);
        break;
      case ChunkType::kEvents:
        note_time(header.times.first_ns);
        break;
      case ChunkType::kLoss:
        process_.losses.push_back(format::decode_loss(reader.payload()));
        break;
      case ChunkType::kKernelSeen:
        process_.kernels_seen.push_back(format::decode_kernel_seen(reader.payload()));
        break;
      case ChunkType::kFolded: {
        const format::Folded function = format::decode_folded(reader.payload());
        profile_.code.fold(function.symbol, function.is_inlined);
        break;
      }
      case ChunkType::kEnd:
        process_.ended = true;
        break;
      default:  // a later writer may add kinds of chunk without a new format version
        measured_.read(header.type, reader, profile_.processes.size() - 1, process_.contexts);
        for (const auto& part : profile_.parts) part->read(header, reader, profile_);
        break;
    }
  }

  void add_module(const format::Module& module) {
    const binary::LineTable lines(lines_ == SourceLines::kRead ? module.cubin : ByteView{});
    process_.probes.add(module.sites.first_site, profile_.code.add_module(module.sites, lines));
  }

  void add_launch(const format::Launch& launch) {
    const LaunchShape shape{launch.entry_site, launch.grid, launch.block};
    const auto [known, is_new] = shape_indexes_.try_emplace(shape, process_.shapes.size());
    if (is_new) process_.shapes.push_back(shape);
    process_.launches.push_back({launch.context, launch.number, known->second});
  }

  void note_time(uint64_t time_ns) {
    if (time_ns == 0) return;
    if (profile_.origin_ns == 0 || time_ns < profile_.origin_ns) profile_.origin_ns = time_ns;
  }

  Profile& profile_;
  RecordedProcess& process_;
  SourceLines lines_;
  MeasurementReader& measured_;
  std::map<LaunchShape, uint32_t> shape_indexes_;
};

// A file that lost its first chunk must not pass for one of traced calls among those of a timeline.
void assume_timeline_task(std::vector<RecordedProcess>& processes) {
  const auto is_known = [](const RecordedProcess& process) { return process.description.pid != 0; };
  const auto is_timeline = [](const RecordedProcess& process) {
    return process.description.task == format::Task::kTimeline;
  };
  const auto timelines = std::ranges::count_if(processes, is_timeline);
  if (timelines == 0 || timelines != std::ranges::count_if(processes, is_known)) return;
  for (RecordedProcess& process : processes) process.description.task = format::Task::kTimeline;
}

constexpr const char* kHint =
    "\n  A profile is the folder that `warpglass record` writes, or what `ncu` prints.";

Profile open_ncu_output(const fs::path& path) {
  if (path.extension() == format::capture::kExtension)
    fail("{} is a capture, and no profile. Give it to `replay` or `explain`.", path.string());
  std::optional<NcuImport> read = import_ncu_output(path);
  if (!read) {
    fail(
        "{} is not a profile: it is not a folder, and it has neither a kernel's heading of Nsight "
        "Compute's nor its CSV header, with \"ID\" and \"Kernel Name\".{}",
        path.string(), kHint);
  }
  return {.path = path,
          .measurements = std::move(read->measurements),
          .from_ncu = true,
          .ncu_program = std::move(read->program),
          .import_notes = std::move(read->notes),
          .ncu_cut_line = read->cut_line};
}

std::vector<fs::path> files_of_profile(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail("cannot open {}: {}.{}", path.string(), error.message(), kHint);
  if (!fs::is_directory(status)) {
    fail("{} is not a profile: it is not a folder.{}", path.string(), kHint);
  }
  const bool empty = fs::is_empty(path, error) || fs::exists(path / format::kMarkersFolder, error);
  if (error) fail("cannot open {}: {}.", path.string(), error.message());
  std::vector<fs::path> files = format::list_chunk_files(path);
  if (files.empty() && !empty && format::host::list_files(path).empty()) {
    fail("{} is not a profile: it holds no {} file.{}", path.string(), format::kFileExtension,
         kHint);
  }
  return files;
}

}  // namespace

uint64_t LaunchShape::blocks() const { return volume(grid, uint64_t{1} << 32); }

uint32_t LaunchShape::warps_in_block() const {
  return static_cast<uint32_t>((volume(block, 1U << 20) + 31) / 32);
}

std::optional<size_t> RecordedProcess::launch_index(uint32_t context, uint32_t number) const {
  const std::pair wanted(context, number);
  const auto found = std::ranges::lower_bound(launches, wanted, {}, launch_order);
  if (found == launches.end() || launch_order(*found) != wanted) return std::nullopt;
  return found - launches.begin();
}

FunctionId RecordedProcess::kernel_of(const LaunchShape& shape) const {
  const Probe* const entry = probes.find(shape.entry_site);
  return entry != nullptr ? entry->function : kUnknownFunction;
}

std::vector<std::string> Profile::command() const {
  const auto first = std::ranges::max_element(processes, {}, [](const RecordedProcess& process) {
    return process.description.task == format::Task::kReplay;
  });
  return first != processes.end() ? first->description.command : std::vector<std::string>();
}

size_t Profile::processes_of_program() const {
  using enum format::Task;
  std::map<format::Task, size_t> by_task;
  size_t most = 0;
  for (const RecordedProcess& process : processes)
    most = std::max(most, ++by_task[process.description.task]);
  return by_task.contains(kReplay)
             ? std::max({by_task[kTimeline], by_task[kLimiter], by_task[kReplay]})
             : most;
}

uint64_t Profile::bytes() const {
  uint64_t total = 0;
  for (const RecordedProcess& process : processes) total += process.bytes;
  return total;
}

std::set<std::optional<uint32_t>> Profile::all_ranks() const {
  std::set<std::optional<uint32_t>> all;
  for (const RecordedProcess& process : processes) all.insert(process.rank());
  // --cpu also records the processes that make no CUDA call.
  if (!from_ncu && !format::host::list_files(path).empty()) all.emplace();
  return all;
}

uint32_t Profile::block_sampling() const {
  uint32_t sampling = 1;
  for (const RecordedProcess& process : processes) {
    sampling = std::max(sampling, process.description.selection.sample_blocks);
  }
  return sampling;
}

Profile open_profile(const fs::path& path, SourceLines lines, const RankChoice& ranks) {
  Profile profile = may_be_ncu_output(path)
                        ? open_ncu_output(path)
                        : open_files(path, files_of_profile(path), lines, ranks);
  if (ranks.text.empty()) return profile;
  std::set<std::optional<uint32_t>> present = profile.all_ranks();
  if (std::ranges::any_of(present, [&](auto rank) { return ranks.has(rank); }) ||
      (present.empty() && ranks.has({})))
    return profile;
  present.erase(std::nullopt);
  fail("no process matches --rank {}.\n  {}", ranks.text,
       present.empty() ? "This profile is not of a job."
                       : fmt::format("The ranks go from {} to {}.", present.begin()->value_or(0),
                                     present.rbegin()->value_or(0)));
}

Profile open_files(const fs::path& path, const std::vector<fs::path>& files, SourceLines lines,
                   const RankChoice& ranks) {
  Profile profile{.path = path, .ranks = ranks};
  profile.processes.reserve(files.size());
  if (lines == SourceLines::kRead) profile.parts = new_parts();
  MeasurementReader measured(profile.measurements);
  size_t unreadable = 0;
  for (const fs::path& file : files) {
    RecordedProcess& process = profile.processes.emplace_back();
    process.file = file;
    try {
      format::ChunkReader reader(file);
      MetadataPass(profile, lines, measured).read(reader);
    } catch (const Error& error) {
      // One rank's bad file should not hide what the others recorded.
      process.stop_cause = without_escapes(error.what());
      if (++unreadable == files.size()) throw Error(process.stop_cause);
    }
  }
  assume_timeline_task(profile.processes);
  profile.code.apply_folding();
  for (RecordedProcess& process : profile.processes) process.probes.apply_folding(profile.code);
  for (const auto& part : profile.parts) part->finish(profile);
  return profile;
}

}  // namespace warpglass::profile
