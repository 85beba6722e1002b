#pragma once

#include "profile/live/live_kernels.h"
#include "profile/part.h"

namespace warpglass::profile::live {

// Reads the counters that were sampled beside the timeline. It gives the timeline their tracks, and
// the profile a measured launch for each kernel that has enough samples. The samples are read a
// second time once the timeline is whole, one chunk at a time, and not kept.
class LiveCounters : public Part {
 public:
  void read(const format::ChunkHeader& header, format::ChunkReader& reader,
            Profile& profile) override;
  void finish(Profile& profile) override;
  void narrow(const Profile& profile, LaunchSieve& sieve) override;

  std::vector<LiveKernel> kernels;  // the most GPU time first
  uint64_t interval_ns = 0;         // 0 if nothing was sampled

 private:
  // The samples of one GPU in one file.
  struct Source {
    uint32_t file = 0;
    format::LiveSetUp set_up;
    uint64_t first_ns = UINT64_MAX;  // on the file's clock
    uint64_t last_ns = 0;
  };

  void read_gpu(Profile& profile, uint32_t gpu, const std::vector<const Source*>& sources,
                const std::vector<const timeline::Process*>& users);

  std::map<std::pair<uint32_t, uint32_t>, Source> sources_;  // by file and ordinal
};

}  // namespace warpglass::profile::live
