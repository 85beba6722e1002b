#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

// A Python file holds a whole program, of which a kernel, such as Triton's, is a small part.
namespace warpglass::profile {

// By its name, or for a script that is named otherwise, by its text.
bool is_python(std::string_view path, std::string_view text);

// The text with every line emptied that is not part of the innermost function, with its decorators,
// around one of `lines`. Those count from 1. One that is in no function is kept alone, and so is
// each if the text's strings or brackets do not close.
std::string python_excerpt(std::string_view text, const std::set<uint32_t>& lines);

}  // namespace warpglass::profile
