#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Numbers and units as Nsight Compute and spreadsheets write them.
namespace warpglass::profile {

// A number's two readings. "1,234" has both and they differ; "12" has both and they agree;
// "1,234.5" and "0,25" have one; "n/a" has none.
struct WrittenNumber {
  std::optional<double> with_point;  // if '.' marks the decimals and ',' the thousands
  std::optional<double> with_comma;  // the other way round
};

// Spaces and apostrophes may group thousands too. A trailing '%' is dropped, and so is a list of
// instances or their count, as in "12 (4; 8)" and "12 {2}".
WrittenNumber read_number(std::string_view text);

// A spreadsheet may have made "1,132" or "1132.0" of 1132.
std::optional<uint32_t> read_whole_number(std::string_view text);

// What turns a value in this unit into one in ns, bytes or Hz: 1e6 for "Mbyte", 1e9 for
// "sector/ns". Anything that has no scale, such as "warp" or "%", gives 1.
double unit_scale(std::string_view unit);

}  // namespace warpglass::profile
