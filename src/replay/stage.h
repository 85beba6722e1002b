#pragma once

#include <chrono>
#include <deque>

#include "base/error.h"
#include "format/capture/arguments.h"
#include "format/replay/records.h"
#include "replay/replay_memory.h"
#include "replay/textures.h"

namespace warpglass::replay {

// A launch has faulted or does not end. The process cannot use its GPU any more.
class LaunchFailure : public Error {
 public:
  LaunchFailure(format::Outcome how, const std::string& cause) : Error(cause), outcome(how) {}

  format::Outcome outcome;
};

enum class Caches : uint8_t { kWarm, kCold };

// The captured launch, or one that stands in for it.
struct Version {
  const LoadedModule* module = nullptr;
  CUfunction function = nullptr;
  format::capture::Launch launch;  // with the program's addresses
};

// A capture, set up on a GPU so that its launch can run any number of times on the same data. A
// process has at most one, and it frees nothing. Its functions throw LaunchFailure, or Error.
class Stage {
 public:
  // Throws AddressTaken too. A launch that takes longer than `limit` counts as hung.
  Stage(const format::capture::CaptureReader& file, std::chrono::milliseconds limit);

  [[nodiscard]] const format::capture::CaptureReader& file() const { return file_; }
  [[nodiscard]] const format::capture::Capture& capture() const { return file_.capture(); }
  [[nodiscard]] CUdevice device() const { return device_; }
  [[nodiscard]] const Version& original() const { return original_; }
  // An empty cubin stands for the captured one.
  Version load(ByteView cubin, format::capture::Launch launch);

  // Makes it the version that runs, on all of the captured data, but with zeros in `cleared`.
  void use(const Version& version, format::capture::Stretch cleared = {});
  // Puts back what runs have changed, and runs it to its end.
  void run(Caches caches = Caches::kWarm);
  // The same, and gives how long it took. A version's first run takes longer.
  uint64_t time(Caches caches);
  // Finds what the last run changed, so that later ones put that back. Gives its bytes.
  uint64_t note_changes();

  ReplayMemory& memory() { return *memory_; }
  // Loads them at first use, since a recording of the replay should not show them.
  GpuAids& aids() { return aids_ ? *aids_ : aids_.emplace(); }

 private:
  void clear() const;
  void prepare(Caches caches);
  void start() const;
  void await_end() const;
  uint64_t time_between_events(bool with_launch);

  const format::capture::CaptureReader& file_;
  std::chrono::milliseconds limit_;
  CUdevice device_;
  std::deque<LoadedModule> modules_;
  std::optional<ReplayMemory> memory_;
  std::optional<Textures> textures_;
  std::optional<GpuAids> aids_;
  Version original_;
  Version current_;  // with this process's addresses
  format::capture::Stretch cleared_;
  std::array<CUevent, 2> events_{};
  std::optional<uint64_t> events_ns_;  // what timing itself takes
};

}  // namespace warpglass::replay
