#pragma once

#include <filesystem>
#include <vector>

// Which files make up a profile. See docs/contributing/format.md.
namespace warpglass::format {

// One of the extensions of a profile's four kinds of file.
bool has_profile_extension(const std::filesystem::path& file);

// Those with such an extension that stand in this very folder, by name.
std::vector<std::filesystem::path> profile_files_in(const std::filesystem::path& folder);

// What a reader reads, by name; none if the profile cannot be listed. At each moment of a
// replacement, these are all files of one run. Where no run has finished, they are those of the
// newest that has not.
std::vector<std::filesystem::path> list_profile_files(const std::filesystem::path& profile);
std::vector<std::filesystem::path> list_profile_files(const std::filesystem::path& profile,
                                                      std::string_view extension);

// The folders in a profile of runs that were killed or are still going. Each opens as a profile.
std::vector<std::filesystem::path> list_run_folders(const std::filesystem::path& profile);

}  // namespace warpglass::format
