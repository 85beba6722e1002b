#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "format/source_archive.h"

// Saves and loads the source text that a profile's cubins name.
namespace warpglass::profile {

using Sources = format::SourceArchive;

// For the end of `record`: adds to the profile what it does not hold yet. Gives the sentences that
// the user should see. Throws Error if the profile cannot be read or written.
std::vector<std::string> save_sources(const std::filesystem::path& profile);

// Of each Python file, leaves only the functions that hold code of the profile's cubins.
void keep_python_excerpts(const std::filesystem::path& profile, Sources& sources);

// Opens nothing outside the profile. Empty for a profile without saved text.
inline Sources load_sources(const std::filesystem::path& profile) {
  return format::read_source_archives(profile);
}

// A sentence on why that file has no text, or why its text may be wrong or partial; "" if all is
// well.
std::string_view source_caveat(const Sources& sources, const std::string& path);

// True for the headers of the CUDA toolkit and of the system. It looks at the name alone.
bool is_system_header(std::string_view path);

}  // namespace warpglass::profile
