#pragma once

#include <set>
#include <tuple>

#include "base/flat_map.h"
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

 private:
  struct DetailHash {
    size_t operator()(const Detail& detail) const;
  };

  Timeline& timeline_;
  std::vector<NameId> demangled_;  // by symbol; 0 until it is asked for
  FlatMap<uint32_t, Detail, DetailHash> details_;
};

// Turns the records of one file into the tracks of a process.
class FileReader {
 public:
  FileReader(Process& process, Dictionary& dictionary)
      : process_(process), dictionary_(dictionary) {}

  void add(const format::timeline::Definitions& definitions);
  // Throws Error if it has work on a GPU that the process lacks.
  void add(const format::timeline::Batch& batch);
  // Gives the process the tracks, arranged and linked.
  void make_tracks(Span stretch);

  struct Kept {
    size_t intervals = 0;
    uint64_t whole_from_ns = 0;
    uint32_t first_call = UINT32_MAX;  // by its correlation, of those since then
  };
  // Takes the tracks back, without what later stretches do not need.
  Kept end_stretch(const Timeline& timeline);

 private:
  struct Text {
    NameId id = 0;
    bool synchronizes = false;
    bool communicates = false;
  };
  // For a stream or unified memory a GPU comes second, and for the rest a thread.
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
  void add_interval(const TrackKey& key, const Interval& recorded);
  Track new_track(const TrackKey& key);
  [[nodiscard]] uint64_t oldest_needed_ns(const Timeline& timeline) const;

  struct Held {
    std::vector<Interval> intervals;
    size_t in_order = 0;  // the others are of the batch that is being added
  };

  Process& process_;
  Dictionary& dictionary_;
  FlatMap<Text> texts_;
  FlatSet launching_calls_;
  std::map<uint32_t, std::string> stream_names_;
  std::set<uint32_t> threads_with_ranges_;
  std::map<TrackKey, Held> tracks_;
  std::pair<const TrackKey, Held>* last_track_ = nullptr;
  std::vector<std::pair<uint32_t, uint32_t>> call_details_;  // each after its call's correlation
  std::pair<uint32_t, uint32_t> last_gpu_{kNone, kNone};     // with its ordinal first
  uint64_t whole_from_ns_ = 0;  // no interval that ends later has been dropped
};

}  // namespace warpglass::profile::timeline
