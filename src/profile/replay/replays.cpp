#include "profile/replay/replays.h"

#include "base/names.h"
#include "format/chunk_file.h"
#include "profile/profile.h"

namespace warpglass::profile {

// A replay's other chunks follow its own.
void Replays::read(const format::ChunkHeader& header, format::ChunkReader& reader,
                   Profile& /*profile*/) {
  using enum format::ChunkType;
  if (header.type == kReplay) {
    const format::Replay replay = format::decode_replay(reader.payload());
    launches.push_back({replay, demangle(replay.symbol)});
  } else if (header.type == kTrial && !launches.empty()) {
    format::Trial trial = format::decode_trial(reader.payload());
    if (trial.symbol == launches.back().symbol) launches.back().trials.push_back(std::move(trial));
  } else if (header.type == kCodeFacts && !launches.empty()) {
    format::CodeFacts facts = format::decode_code_facts(reader.payload());
    if (facts.symbol == launches.back().symbol)
      launches.back().code_facts = std::move(facts.values);
  }
}

void Replays::narrow(const Profile& /*profile*/, LaunchSieve& sieve) {
  std::erase_if(launches, [&](const Launch& launch) { return !sieve.keeps(launch.kernel); });
}

const Replays::Launch* Replays::find(std::string_view kernel) const {
  const auto found = std::ranges::find(launches, kernel, &Launch::kernel);
  return found != launches.end() ? &*found : nullptr;
}

}  // namespace warpglass::profile
