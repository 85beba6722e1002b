#pragma once

#include "profile/timeline/timeline.h"
#include "view/page/table_json.h"

namespace warpglass::view {

// It has intervals or samples.
struct ListedTrack {
  uint32_t process = 0;
  std::string group;
  uint32_t in_process = 0;  // its place among the process's tracks
  const profile::timeline::Track* intervals = nullptr;
  const profile::timeline::Series* samples = nullptr;
  uint64_t held_until_ns = 0;  // the last sample holds until then, if that is later
};

// A timeline's tracks in the order of the page: for each process its GPUs, then the threads that
// use them, then its other threads, then the sensors. The page names a track by its place here.
class TrackList {
 public:
  explicit TrackList(const profile::timeline::Timeline& timeline);

  [[nodiscard]] const profile::timeline::Timeline& timeline() const { return timeline_; }
  [[nodiscard]] const std::vector<ListedTrack>& tracks() const { return tracks_; }
  [[nodiscard]] uint32_t place_of(const profile::timeline::Track& track) const {
    return places_.at(&track);
  }
  // Short names that tell the kernels apart, by their whole names.
  [[nodiscard]] const auto& kernel_labels() const { return kernel_labels_; }
  // "timeline_tracks"; see Track in viewer/src/timeline/rows.ts.
  [[nodiscard]] PageRows table() const;

 private:
  void add_process(uint32_t index);
  void label_kernels();

  const profile::timeline::Timeline& timeline_;
  std::vector<ListedTrack> tracks_;
  std::unordered_map<const profile::timeline::Track*, uint32_t> places_;
  std::map<std::string_view, std::string> kernel_labels_;
};

}  // namespace warpglass::view
