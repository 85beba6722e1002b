#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace warpglass::format {
struct ChunkHeader;
class ChunkReader;
}  // namespace warpglass::format

namespace warpglass::profile {

class LaunchSieve;
struct Profile;

// What one feature keeps of a profile, with the reader of its chunks. profile.cpp lists them.
class Part {
 public:
  virtual ~Part() = default;

  // Is shown each chunk that the profile itself does not know, and reads those that are its own.
  // The chunk is of profile.processes.back(). Throws Error if it is damaged.
  virtual void read(const format::ChunkHeader& header, format::ChunkReader& reader,
                    Profile& profile) = 0;
  // After the last file, in the order of the list.
  virtual void finish(Profile& /*profile*/) {}
  // Drops what it holds of the kernels and launches that the sieve does not keep.
  virtual void narrow(const Profile& /*profile*/, LaunchSieve& /*sieve*/) {}
};

// The part of type T; null if there is none.
template <typename T, typename Base>
const T* find_part(const std::vector<std::shared_ptr<Base>>& parts) {
  for (const auto& part : parts) {
    if (const auto* const found = dynamic_cast<const T*>(part.get())) return found;
  }
  return nullptr;
}

}  // namespace warpglass::profile
