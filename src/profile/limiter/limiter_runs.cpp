#include "profile/limiter/limiter_runs.h"

#include "format/chunk_file.h"
#include "profile/profile.h"

namespace warpglass::profile {

void LimiterRuns::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                       Profile& profile) {
  if (header.type != format::ChunkType::kLimiter) return;
  runs.push_back({format::decode_limiter_run(reader.payload()), profile.processes.size() - 1});
}

}  // namespace warpglass::profile
