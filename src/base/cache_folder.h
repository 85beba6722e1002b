#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

// Where results that are slow to work out are kept between runs.
namespace warpglass {

// $XDG_CACHE_HOME/warpglass, which need not exist yet; empty if the user has no home.
std::filesystem::path cache_folder();

// Keeps the folder's most recently written files of this extension that fit in `most_bytes`, and
// removes the others. Other processes may be doing the same.
void trim_cache(const std::filesystem::path& folder, std::string_view extension,
                uint64_t most_bytes);

}  // namespace warpglass
