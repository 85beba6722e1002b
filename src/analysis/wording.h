#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/lines/line_table.h"

// How names and numbers appear in sentences and on a terminal.
namespace warpglass::analysis {

// Both put U+FFFD in place of bytes that are not UTF-8; the second also of control characters.
std::string valid_utf8(std::string_view text);
std::string printable(std::string_view text);

// These two count the characters of valid UTF-8, not its bytes.
size_t text_width(std::string_view text);
std::string shortened(std::string_view text, size_t width);

std::string capitalised(std::string text);

// "collide.cu:12"; empty where the line is not known.
std::string source_text(const binary::SourceLine& source);
std::string dimensions_text(const std::array<uint32_t, 3>& size);
// "<<<1800, 128>>>", as in the source.
std::string launch_text(const std::array<uint32_t, 3>& grid, const std::array<uint32_t, 3>& block);
std::string count_text(uint64_t count);
// "1 launch", "2 launches".
std::string counted(uint64_t count, std::string_view noun);
std::string duration_text(uint64_t ns);
std::string size_text(uint64_t bytes);
std::string percent_text(double share);

}  // namespace warpglass::analysis
