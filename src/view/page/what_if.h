#pragma once

#include "analysis/report.h"

namespace warpglass::view {

// What the rules say of a kernel for each place of three sliders: DRAM, SM and occupancy. The page
// looks it up, and so needs no copy of the rules. It is a TableJson of:
//   stops (axis, value, own): every fifth percent, and the kernel's own value, which may be null
//   answers (from, verdict, cause, cure, advice): each holds from that cell of the grid to the next
std::string what_if_tables(const analysis::Report& report, const analysis::Diagnosis& diagnosis);

}  // namespace warpglass::view
