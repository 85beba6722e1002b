#include "profile/counters/sm_counts.h"

#include "base/names.h"
#include "format/chunk_file.h"
#include "format/measurement_records.h"
#include "profile/profile.h"

namespace warpglass::profile {

void SmCountSums::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                       Profile& profile) {
  if (header.type != format::ChunkType::kSmCounts) return;
  const format::SmCounts launch = format::decode_sm_counts(reader.payload());
  const auto process = static_cast<uint32_t>(profile.processes.size() - 1);
  const std::string kernel = demangle(launch.symbol);
  for (const auto& [metric, by_sm] : launch.metrics) {
    if (by_sm.empty()) continue;
    Sum& sum = sums[{kernel, metric, process, launch.context}];
    ++sum.launches;
    sum.by_sm.resize(std::max(sum.by_sm.size(), by_sm.size()));
    for (size_t sm = 0; sm < by_sm.size(); ++sm) sum.by_sm[sm] += by_sm[sm];
  }
}

void SmCountSums::narrow(const Profile& /*profile*/, LaunchSieve& sieve) {
  std::erase_if(sums, [&](const auto& sum) { return !sieve.keeps(sum.first.kernel); });
}

}  // namespace warpglass::profile
