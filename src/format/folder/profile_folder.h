#pragma once

#include <vector>

#include <filesystem>
#include <optional>

#include "format/folder/job_markers.h"
#include "format/folder/run_markers.h"

namespace warpglass::format {

// The folder of one run. It stands inside the profile, which stays as it is until finish() puts the
// run's files in its place. The ranks of one job share such a folder, and no other runs do.
class ProfileFolder {
 public:
  // Throws Error if the profile cannot be written, is read-only, or holds what we did not write.
  explicit ProfileFolder(const std::filesystem::path& profile, const Job& job = {});
  ProfileFolder(const ProfileFolder&) = delete;
  ProfileFolder& operator=(const ProfileFolder&) = delete;
  ~ProfileFolder();

  // Where the run's processes write. It is absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_one_rank() const { return markers_.has_value(); }
  [[nodiscard]] uint64_t bytes_written() const;

  enum class Outcome {
    kWritten,
    kBesideOtherRun,  // one that overlapped with this has the name, or the profile is now protected
    kBesideEarlier,   // the earlier profile holds more than the host, and this run does not
    kStillWritten,    // it has measured nothing yet, but has left a process running
    kEarlierKept,     // it has measured nothing, and its files go with this object
    kEmpty,
    kOtherRanksRun,
  };
  // At most once. Whatever it throws, the run's files are not lost.
  Outcome finish();
  // Where a reader finds this run, named as the user named the profile.
  [[nodiscard]] const std::filesystem::path& place() const { return place_; }

 private:
  using Files = std::vector<std::filesystem::path>;

  // Nothing while a rank that has come late runs: that one will finish for all.
  [[nodiscard]] std::optional<Files> ended_files() const;
  Outcome take_name();
  Outcome move_to_name();
  void move_beside(const Files& files);

  std::filesystem::path profile_;
  HolderMarker holder_;
  std::optional<JobMarkers> markers_;
  std::string run_;
  std::string seen_holder_;
  std::filesystem::path path_;
  std::filesystem::path place_;
  std::filesystem::path presence_;  // a rank's marker, which keeps the run's folder from removal
  Files to_discard_;
  bool may_others_come_ = false;
  bool is_finished_ = false;
};

}  // namespace warpglass::format
