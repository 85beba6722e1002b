#pragma once

#include <list>

#include "view/threads/launch_view.h"
#include "view/timeline/track_list.h"

namespace warpglass::view {

struct ViewerInput {
  std::string profile;
  std::vector<std::string> rule_folders;
  std::string baseline;  // an older profile to compare it with, if any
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
  [[nodiscard]] const profile::Code& code() const { return profile().code; }
  // Null if the summary was cached, which it never is for a profile with counters.
  [[nodiscard]] const analysis::Report* report() const { return report_.get(); }
  [[nodiscard]] const TrackList& timeline() const { return *timeline_; }

  // These throw Error. The result lasts until kMaxOpenLaunches others have been opened.
  LaunchView& open(const ViewableLaunch& launch);
  LaunchView& open(std::string_view key);

 private:
  static constexpr size_t kMaxOpenLaunches = 2;

  [[nodiscard]] const profile::Profile& profile() const {
    return report_ ? report_->profile : profile_;
  }

  Cache cache_;
  std::unique_ptr<analysis::Report> report_;
  profile::Profile profile_;  // only without a report
  Summary summary_;
  std::optional<TrackList> timeline_;
  std::list<LaunchView> open_;  // the last used first
};

}  // namespace warpglass::view
