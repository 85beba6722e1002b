#pragma once

#include "format/timeline/records.h"
#include "profile/part.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::timeline {

// Which processes and GPUs a timeline has, and how their clocks relate. It takes the headers of the
// chunks, and hardly any records, so it is quick for a job of any size.
class Outline final : public Part {
 public:
  // What a process's file holds of the timeline.
  struct Contents {
    uint64_t fingerprint = 0;
    uint64_t bytes = 0;
  };

  void read(const format::ChunkHeader& header, format::ChunkReader& reader,
            Profile& profile) override;
  void finish(Profile& profile) override;

  // Gives an empty timeline these of the processes, without tracks. They must be in order.
  void copy_to(Timeline& timeline, std::span<const uint32_t> chosen) const;
  [[nodiscard]] std::vector<uint32_t> all() const;

  std::deque<Process> processes;  // as in a timeline
  std::vector<Gpu> gpus;
  std::vector<std::string> moved_hosts;
  std::map<uint32_t, Contents> contents;  // by file

 private:
  Process& process_of_last_file(const Profile& profile);
  void add_gpus(const format::timeline::Definitions& definitions, Process& process);
  void note_bounds(const format::ChunkHeader& header, format::ChunkReader& reader,
                   Process& process);
  void finish_file();
  void place_in_time();

  std::map<std::pair<std::string, std::string>, uint32_t> gpu_ids_;  // by host and UUID
  std::map<uint64_t, format::timeline::Window> windows_;             // of the last file, by start
  std::vector<std::optional<int64_t>> wall_clock_offsets_ns_;        // by process
};

const Outline& outline_of(const Profile& profile);

}  // namespace warpglass::profile::timeline
