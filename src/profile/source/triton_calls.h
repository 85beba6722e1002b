#pragma once

#include <filesystem>
#include <map>

#include "binary/lines/line_table.h"
#include "format/source_archive.h"

// Triton's line tables give only the innermost line, which for tl.sum() is in its standard.py. The
// calls that led there stand in comments of the PTX, which Triton's cache keeps beside the cubin.
namespace warpglass::profile {

// By the line of the PTX from which on it holds: the user's line that calls the code there, or none
// if that is the user's own.
std::map<uint32_t, binary::SourceLine> calling_lines_in(std::string_view ptx);

// Adds those to the listing of one section, if the caches hold this kernel with this cubin.
void add_triton_calls(const std::string& kernel, const format::ListingKey& key,
                      format::Listing& listing);

}  // namespace warpglass::profile
