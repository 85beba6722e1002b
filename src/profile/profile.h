#pragma once

#include <array>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "format/records.h"
#include "profile/calls/code.h"
#include "profile/counters/measurements.h"
#include "profile/launch_choice.h"
#include "profile/part.h"

namespace warpglass::profile {

namespace timeline {
struct WholeTimeline;
}

// What many launches have in common, kept once: a program may make millions of them.
struct LaunchShape {
  uint32_t entry_site = 0;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};

  // Both saturate, since a damaged file may give any size.
  [[nodiscard]] uint64_t blocks() const;
  [[nodiscard]] uint32_t warps_in_block() const;

  auto operator<=>(const LaunchShape&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct RecordedLaunch {
  uint32_t context = 0;
  uint32_t number = 0;
  uint32_t shape = 0;  // an index into RecordedProcess::shapes
};

// Everything in one process's file but its events.
struct RecordedProcess {
  std::filesystem::path file;
  uint64_t bytes = 0;  // that were read, from the file's start
  format::Process description;
  std::map<uint32_t, format::Context> contexts;
  ProcessProbes probes;
  std::deque<LaunchShape> shapes;
  std::deque<RecordedLaunch> launches;  // by context, then number
  std::vector<format::Loss> losses;
  std::vector<format::KernelSeen> kernels_seen;
  bool ended = false;
  uint64_t damaged_chunks = 0;
  std::string first_damage;  // what was wrong with the first of them
  std::string stop_cause;    // why the rest of the file cannot be read; empty if it can

  [[nodiscard]] std::optional<uint32_t> rank() const {
    return description.ranks != 0 ? std::optional(description.rank) : std::nullopt;
  }
  [[nodiscard]] std::optional<size_t> launch_index(uint32_t context, uint32_t number) const;
  [[nodiscard]] FunctionId kernel_of(const LaunchShape& shape) const;
};

// A profile's metadata. Opening one skips over the traced events, which replay() reads, and over
// the timeline's records, which a timeline::Reader does.
struct Profile {
  std::filesystem::path path;
  Code code;
  std::vector<RecordedProcess> processes;  // none if the program made no CUDA call
  Measurements measurements;
  uint64_t origin_ns = 0;  // the GPU timer at the first record
  // Nsight Compute's output gives measurements and no processes.
  bool from_ncu = false;
  std::string ncu_program;
  std::vector<std::string> import_notes;
  size_t ncu_cut_line = 0;
  mutable std::shared_ptr<timeline::WholeTimeline> timeline;  // see timeline_of()
  std::vector<std::shared_ptr<Part>> parts;
  RankChoice ranks;  // the other processes keep their numbers, and have only a description
  // Of a profile that was narrowed: a replay passes over the other launches.
  LaunchChoice choice;
  std::set<std::string> chosen_kernels;

  // For the lists of the timeline, which keeps all kernels.
  [[nodiscard]] bool shows_kernel(const std::string& name) const {
    return choice.flags.empty() || chosen_kernels.contains(name);
  }
  // An empty one if the parts were not read.
  template <typename T>
  [[nodiscard]] const T& part() const {
    static const T kEmpty{};
    const T* const found = find_part<T>(parts);
    return found != nullptr ? *found : kEmpty;
  }
  // The program's, and not that of a replay of its launches; empty if it is not known.
  [[nodiscard]] std::vector<std::string> command() const;
  // The program may have run once for each task, and its replays are processes too.
  [[nodiscard]] size_t processes_of_program() const;
  [[nodiscard]] uint64_t bytes() const;
  // Chosen or not. The empty one stands for the processes that have none.
  [[nodiscard]] std::set<std::optional<uint32_t>> all_ranks() const;
  // One block in this many was traced.
  [[nodiscard]] uint32_t block_sampling() const;
};

// kSkip also leaves the timeline and the other parts unread, so that opening is quick.
enum class SourceLines : uint8_t { kRead, kSkip };

// The path is a profile's folder or Nsight Compute's output, in a file or a pipe. Throws Error if
// it is neither, or if none of its files can be opened. Lesser damage is noted in the result.
Profile open_profile(const std::filesystem::path& path, SourceLines lines = SourceLines::kRead,
                     const RankChoice& ranks = {});
// The same for some of a folder's files.
Profile open_files(const std::filesystem::path& path,
                   const std::vector<std::filesystem::path>& files,
                   SourceLines lines = SourceLines::kRead, const RankChoice& ranks = {});

}  // namespace warpglass::profile
