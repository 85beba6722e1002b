#pragma once

#include "analysis/source/source_page.h"
#include "analysis/table.h"

namespace warpglass::analysis {

// source_kernels, source_functions and source_files.
std::vector<Table> source_tables(const SourcePages& pages);
// source_lines and source_instructions, which may be long.
std::vector<Table> source_detail_tables(const SourcePages& pages);

}  // namespace warpglass::analysis
