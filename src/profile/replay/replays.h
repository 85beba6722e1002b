#pragma once

#include "format/replay/records.h"
#include "profile/part.h"

namespace warpglass::profile {

// The launches that `explain` captured, or tried to, and what their replays gave.
class Replays : public Part {
 public:
  struct Launch : format::Replay {
    std::string kernel;  // demangled
    std::vector<format::Trial> trials;
    std::map<std::string, double> code_facts;
  };

  void read(const format::ChunkHeader& header, format::ChunkReader& reader,
            Profile& profile) override;
  void narrow(const Profile& profile, LaunchSieve& sieve) override;

  // Null if there is none.
  [[nodiscard]] const Launch* find(std::string_view kernel) const;

  std::vector<Launch> launches;  // the leading kernel's first
};

}  // namespace warpglass::profile
