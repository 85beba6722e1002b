#pragma once

#include "format/replay/records.h"

namespace warpglass::replay {

// "f32", "bf16", "i64" and so on.
std::vector<std::string> number_types();

// Adds the elements that differ, as numbers of that type. One that is not a number on one side
// alone is infinitely far off.
void add_error(const std::string& type, ByteView found, ByteView expected,
               format::NumericError& error);

}  // namespace warpglass::replay
