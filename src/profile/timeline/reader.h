#pragma once

#include <memory>

#include "profile/timeline/outline.h"

namespace warpglass::profile {
class Sensors;
namespace host {
class Host;
}
}  // namespace warpglass::profile

namespace warpglass::profile::timeline {

// The chunks of a process that could not be read.
struct Damage {
  uint64_t chunks = 0;
  std::string first;
};

// Reads the timeline of some processes a stretch of time after another, so that its memory does not
// grow with the run. Names, details and origins keep their ids throughout. Several may work on one
// profile at once.
class Reader {
 public:
  static constexpr size_t kRecordsInStretch = 8192;

  // `processes` are of the outline. Their work is summed by its context in `host`.
  Reader(const Profile& profile, std::span<const uint32_t> processes, Timeline& timeline,
         host::Host& host);
  ~Reader();

  // Goes on to a stretch with about this many records. False if the last one has been read.
  bool next(size_t records = kRecordsInStretch);

  // The part of the records that has been read so far.
  [[nodiscard]] double progress() const;
  [[nodiscard]] const Sensors& sensors() const;
  // As in the timeline's processes.
  [[nodiscard]] std::vector<Damage> damage() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpglass::profile::timeline
