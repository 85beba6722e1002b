#pragma once

#include "analysis/compare/comparison.h"

// Tables that the page asks for only when the user wants them. Each function gives a TableJson.
namespace warpglass::view {

// The diff_* tables and the notes of one pair: the old kernel of one row of diff_kernels, and the
// new kernel of another. Throws Error if there are no such kernels.
std::string pair_tables(const analysis::Comparison& comparison, size_t old_row, size_t new_row);

// The table host_tree, of a stretch of the timeline.
std::string host_tables_within(const profile::Profile& profile, uint64_t start_ns, uint64_t end_ns);

}  // namespace warpglass::view
