#pragma once

#include <map>
#include <string>
#include <tuple>

#include "profile/part.h"

namespace warpglass::profile {

// What each kernel did on each SM, summed over its launches in one context.
class SmCountSums : public Part {
 public:
  struct Key {
    std::string kernel;  // demangled
    std::string metric;
    uint32_t process = 0;
    uint32_t context = 0;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  struct Sum {
    uint64_t launches = 0;
    std::vector<uint64_t> by_sm;
  };

  void read(const format::ChunkHeader& header, format::ChunkReader& reader,
            Profile& profile) override;
  void narrow(const Profile& profile, LaunchSieve& sieve) override;

  std::map<Key, Sum> sums;
};

}  // namespace warpglass::profile
