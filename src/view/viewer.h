#pragma once

#include <list>

#include "analysis/compare/comparison.h"
#include "view/threads/launch_view.h"
#include "view/timeline/track_list.h"

namespace warpglass::view {

struct ViewerInput {
  std::string profile;
  std::vector<std::string> rule_folders;
  std::string baseline;  // an older profile to compare it with, if any
  profile::RankChoice ranks;
};

// A profile as the server, the static page and the picture all see it. What takes a replay is kept
// in the Cache, so that a second opening takes none.
class Viewer {
 public:
  // Throws Error if the path is no profile that this version can read.
  explicit Viewer(const ViewerInput& input);
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;

  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] const profile::Code& code() const { return report_.profile.code; }
  [[nodiscard]] const analysis::Report& report() const { return report_; }
  [[nodiscard]] const TrackList& timeline() const { return timeline_; }
  // With the baseline; empty without one. The first call may replay both profiles.
  const analysis::Comparison& comparison();

  // These throw Error. The result lasts until kMaxOpenLaunches others have been opened.
  LaunchView& open(const ViewableLaunch& launch);
  LaunchView& open(std::string_view key);
  // The same profile with only that rank. It lasts until another is opened.
  Viewer& open_rank(uint32_t rank);

 private:
  static constexpr size_t kMaxOpenLaunches = 2;

  const analysis::Report* baseline();

  ViewerInput input_;
  Cache cache_;
  analysis::Report report_;
  TrackList timeline_;
  std::optional<analysis::Report> baseline_;
  std::optional<analysis::Comparison> comparison_;
  Summary summary_;
  std::list<LaunchView> open_;  // the last used first
  // A browser keeps a launch's nodes, so an index that is made again must number them as before.
  std::map<const ViewableLaunch*, std::vector<IndexedNode>> nodes_by_launch_;
  std::unique_ptr<Viewer> open_rank_;
};

}  // namespace warpglass::view
