#pragma once

#include <filesystem>

#include "format/folder/job.h"

namespace warpglass::format {

// Lets the ranks of a job, each under a `record` of its own, find each other. They neither wait nor
// lock: each leaves empty files among the profile's markers, and of those who create a file, on any
// file system, exactly one succeeds.
class JobMarkers {
 public:
  // Joins the first run of this job that this rank has not been part of. Throws Error.
  JobMarkers(const std::filesystem::path& profile, const Job& job);

  // Gives all ranks the proposal of the first.
  [[nodiscard]] std::string agree_on(const std::string& proposal) const;

  enum class Left {
    kBeforeOthers,
    kLastSoFar,  // more ranks may yet come, or they run without `record`
    kLastOfAll,
  };
  // Of ranks that leave together, one is the last. The last of all removes the markers.
  Left leave();

 private:
  std::filesystem::path run_;
  uint32_t rank_;
  uint32_t ranks_;
};

}  // namespace warpglass::format
