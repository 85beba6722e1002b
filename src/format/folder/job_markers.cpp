#include "format/folder/job_markers.h"

#include <xxhash.h>

#include "base/error.h"
#include "base/files.h"
#include "format/folder/run_markers.h"

namespace warpglass::format {

JobMarkers::JobMarkers(const std::filesystem::path& profile, const Job& job)
    : rank_(job.rank), ranks_(job.ranks) {
  const uint64_t hash = XXH3_64bits(job.id.data(), job.id.size());
  for (int number = 0;; ++number) {
    run_ = profile / kMarkersFolder / fmt::format("job-{:x}-{}", hash, number);
    std::error_code ignored;
    std::filesystem::create_directories(run_, ignored);
    if (create_marker(run_ / fmt::format("joined-{}", rank_))) break;
  }
}

std::string JobMarkers::agree_on(const std::string& proposal) const {
  std::string agreed = format::agree_on(run_ / "run", proposal);
  if (agreed.empty()) fail("cannot write {}: no folder can be renamed there", run_.string());
  return agreed;
}

JobMarkers::Left JobMarkers::leave() {
  create_marker(run_ / fmt::format("left-{}", rank_));
  // From here on, the last of all may take the markers away at any moment.
  std::error_code error;
  size_t joined = 0;
  size_t left = 0;
  for (std::filesystem::directory_iterator marker(run_, error), end; !error && marker != end;
       marker.increment(error)) {
    const std::string name = marker->path().filename();
    if (name.starts_with("joined-")) ++joined;
    if (name.starts_with("left-")) ++left;
  }
  if (error || left < joined ||
      !std::filesystem::create_directory(run_ / fmt::format("last-of-{}", left), error)) {
    return Left::kBeforeOthers;
  }
  if (left < ranks_) return Left::kLastSoFar;
  // In one step, so that a later job of the same id never finds a part of them.
  const std::filesystem::path ended = run_.parent_path() / ("ended-" + random_name());
  std::filesystem::rename(run_, ended, error);
  std::filesystem::remove_all(ended, error);
  return Left::kLastOfAll;
}

}  // namespace warpglass::format
