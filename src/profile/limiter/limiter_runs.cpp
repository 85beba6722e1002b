#include "profile/limiter/limiter_runs.h"

#include "base/names.h"
#include "format/chunk_file.h"
#include "profile/profile.h"

namespace warpglass::profile {

void LimiterRuns::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                       Profile& profile) {
  if (header.type != format::ChunkType::kLimiter) return;
  runs.push_back({format::decode_limiter_run(reader.payload()), profile.processes.size() - 1});
}

// A run is numbered within its process, so it counts as one of context 0.
void LimiterRuns::narrow(const Profile& /*profile*/, LaunchSieve& sieve) {
  std::erase_if(runs, [&](const Run& run) {
    const LaunchId id{static_cast<uint32_t>(run.process), 0, run.launch};
    return !run.symbol.empty() && !sieve.keeps(demangle(run.symbol), id);
  });
}

}  // namespace warpglass::profile
