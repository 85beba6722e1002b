#pragma once

#include <chrono>
#include <filesystem>

#include "format/chunk_file.h"

// What `explain` and --limiter have a process of its own do with a capture. Each function writes
// its results as they come, as chunks for a profile, with the cause if there are none. They throw
// AddressTaken, and Error for a damaged capture.
namespace warpglass::replay {

struct MeasuringPlan {
  std::chrono::milliseconds limit{};       // on one launch; 0 to suit its time in the program
  std::chrono::milliseconds for_trials{};  // 0 for none
};

// Checks and times the launch, and then tries cures on it.
void measure_gains(const std::filesystem::path& capture, const MeasuringPlan& plan,
                   format::ChunkWriter& results);

void run_limiter(const std::filesystem::path& capture, format::ChunkWriter& results);

}  // namespace warpglass::replay
