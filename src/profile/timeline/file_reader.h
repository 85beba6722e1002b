#pragma once

#include <set>

#include <tuple>

#include "format/timeline/records.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::timeline {

// What the readers of all files share, so that each detail is kept, and each symbol demangled,
// once.
class Dictionary {
 public:
  explicit Dictionary(Timeline& timeline) : timeline_(timeline) { details_.emplace(Detail{}, 0); }

  NameId name(std::string_view text) { return timeline_.names.add(text); }
  [[nodiscard]] const std::string& text(NameId name) const { return timeline_.names[name]; }
  NameId demangled(NameId symbol);
  uint32_t detail(const Detail& detail);
  uint32_t gpu(const Gpu& gpu);
  void set_speed(uint32_t gpu, const format::timeline::GpuSpeed& speed) {
    timeline_.gpus[gpu].clock_khz = speed.clock_khz;
    timeline_.gpus[gpu].dram_bytes_per_s = speed.dram_bytes_per_s;
  }

 private:
  struct DetailHash {
    size_t operator()(const Detail& detail) const;
  };

  Timeline& timeline_;
  std::vector<NameId> demangled_;  // by symbol; 0 until it is asked for
  std::unordered_map<Detail, uint32_t, DetailHash> details_;
  std::map<std::pair<std::string, std::string>, uint32_t> gpus_;
};

// Turns the records of one file into the tracks of a process. Times stay those of the file.
class FileReader {
 public:
  FileReader(Process& process, Dictionary& dictionary)
      : process_(process), dictionary_(dictionary) {}

  void add(const format::timeline::Window& window) { windows_[window.start_ns] = window; }
  void add(const format::timeline::Definitions& definitions);
  void add(const format::timeline::Batch& batch);
  // Arranges and links the tracks.
  void finish();

  // What turns the file's times into those of its host's wall clock, if it says.
  [[nodiscard]] std::optional<int64_t> wall_clock_offset_ns() const;

 private:
  struct Text {
    NameId id = 0;
    bool synchronizes = false;
  };
  // For a stream or unified memory the ordinal of a GPU comes second, and for the rest a thread.
  using TrackKey = std::tuple<TrackKind, uint32_t, uint32_t>;

  void add_record(const format::timeline::Call& call);
  void add_record(const format::timeline::Kernel& kernel);
  void add_record(const format::timeline::Copy& copy);
  void add_record(const format::timeline::Memset& memset);
  void add_record(const format::timeline::Sync& sync);
  void add_record(const format::timeline::Allocation& allocation);
  void add_record(const format::timeline::Paging& paging);
  void add_record(const format::timeline::Range& range);
  void add_record(const format::timeline::Overhead& overhead);
  void add_work(const format::timeline::Work& work, Kind kind, NameId name, Detail detail);

  Text text_of(format::timeline::NameId name);
  uint32_t gpu_of(uint32_t ordinal);
  std::vector<Interval>& intervals_of(const TrackKey& key);
  Track new_track(const TrackKey& key);
  void set_bounds();

  Process& process_;
  Dictionary& dictionary_;
  std::unordered_map<format::timeline::NameId, Text> texts_;
  std::map<uint64_t, format::timeline::Window> windows_;  // by start
  std::map<uint32_t, std::string> stream_names_;
  std::set<uint32_t> threads_with_ranges_;
  std::map<TrackKey, std::vector<Interval>> tracks_;
  std::vector<std::pair<uint32_t, uint32_t>> call_details_;  // each after its call's correlation
};

}  // namespace warpglass::profile::timeline
