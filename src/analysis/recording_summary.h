#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpglass::analysis {

// The lines that `record` prints at its end: what was recorded, and what was not. It reads no
// events, so it is cheap. Throws Error if the path is no profile. Of a run that is not kept, it
// gives only the causes.
std::vector<std::string> summarize_recording(const std::filesystem::path& profile,
                                             bool is_kept = true);

}  // namespace warpglass::analysis
