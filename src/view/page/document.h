#pragma once

#include "view/threads/summary.h"

namespace warpglass::view {

constexpr size_t kShortNameWidth = 60;

// A TableJson of all the report's tables, those of its comparison with `baseline` if that is not
// null, and a few that only the page needs.
std::string make_document(const analysis::Report& report, const analysis::Report* baseline,
                          const Summary& summary);

}  // namespace warpglass::view
