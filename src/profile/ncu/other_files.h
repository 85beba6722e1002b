#pragma once

#include <string>
#include <string_view>

// The files that users take for Nsight Compute's measurements, and that hold none.
namespace warpglass::profile {

// "it is nvprof's output, ...", with the way out on a second line. Empty if the text is unknown.
std::string describe_other_file(std::string_view text);

// The first of ncu's own error messages, in quotes and safe to print. Empty if there is none.
std::string ncu_errors_in(std::string_view text);

}  // namespace warpglass::profile
