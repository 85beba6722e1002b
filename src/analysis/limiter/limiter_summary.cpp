#include "analysis/limiter/limiter_summary.h"

#include <fmt/format.h>

#include "analysis/wording.h"
#include "format/chunk_file.h"
#include "format/limiter/limiter_records.h"

namespace warpglass::analysis {

std::string limiter_summary(const profile::Profile& profile) {
  uint64_t timed = 0;
  uint64_t declined = 0;
  for (const profile::RecordedProcess& process : profile.processes) {
    if (process.description.task != format::Task::kReplay) continue;
    format::ChunkReader reader(process.file);
    while (const auto header = reader.next()) {
      if (header->type != format::ChunkType::kLimiter) continue;
      ++(format::decode_limiter_run(reader.payload()).declined.empty() ? timed : declined);
    }
  }
  if (timed + declined == 0) return "";
  return fmt::format("the limiter experiment for {}{}", counted(timed, "launch"),
                     declined == 0 ? "" : fmt::format(" (and {} declined)", declined));
}

}  // namespace warpglass::analysis
