#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpglass::profile {

// Fills the empty folder `copy` with all that the profile has measured, but without its command
// lines, its programs' data, the code that no sample fell into, and, unless asked to keep it, its
// source text. See docs/guides/sharing.md. Gives the sentences that the user should see. Throws
// Error.
std::vector<std::string> write_shared_copy(const std::filesystem::path& profile,
                                           const std::filesystem::path& copy, bool keeps_source);

}  // namespace warpglass::profile
