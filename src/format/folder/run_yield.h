#pragma once

#include <filesystem>
#include <vector>

namespace warpglass::format {

// How much a run has recorded. One never replaces a profile that holds more.
enum class Yield {
  kNothing,
  kCauses,  // processes, their code, and why nothing was measured
  kHost,    // what --cpu records
  kMeasurements,
};

// It reads each file only up to its first measurement.
Yield yield_of(const std::vector<std::filesystem::path>& files);

// True if the process that writes this file still runs on this host, as one may that the program
// started in the background.
bool is_still_written(const std::filesystem::path& file);

}  // namespace warpglass::format
