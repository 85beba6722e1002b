#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpglass::analysis {

// The lines that `record` prints at its end: what was recorded, and what was not. It reads no
// events, so it is cheap. Throws Error if the path is no profile.
std::vector<std::string> summarize_recording(const std::filesystem::path& profile);

}  // namespace warpglass::analysis
