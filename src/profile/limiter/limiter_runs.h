#pragma once

#include "format/limiter/limiter_records.h"
#include "profile/part.h"

namespace warpglass::profile {

// The limiter experiments of all processes, in the order in which each made them.
class LimiterRuns : public Part {
 public:
  struct Run : format::LimiterRun {
    size_t process = 0;  // an index into Profile::processes
  };

  void read(const format::ChunkHeader& header, format::ChunkReader& reader,
            Profile& profile) override;
  void narrow(const Profile& profile, LaunchSieve& sieve) override;

  std::vector<Run> runs;
};

}  // namespace warpglass::profile
