#pragma once

#include <string_view>

// Files that are linked into the program, so that it needs none beside it.
namespace warpglass::view {

// The whole viewer, as one file. It asks a server for its data, unless some is put in.
std::string_view page_html();
// TrueType.
std::string_view picture_font();

}  // namespace warpglass::view
