#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpglass::analysis {

// Tells the reader of a profile where in it other runs have left what they recorded.
std::vector<std::string> unfinished_run_notes(const std::filesystem::path& profile);

}  // namespace warpglass::analysis
