#pragma once

#include "analysis/table.h"
#include "output/sink.h"

namespace warpglass::output {

// RFC 4180 in UTF-8, with a header row. An unknown value is an empty field. Text that a spreadsheet
// would take for a formula gets a leading apostrophe.
void write_csv(const analysis::Table& table, Sink& sink);

}  // namespace warpglass::output
