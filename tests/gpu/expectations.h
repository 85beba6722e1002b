#pragma once

#include "gpu/recording.h"

namespace warpglass::test {

// The calls that a program counted on the host for one launch.
struct ExpectedLaunch {
  std::string kernel;
  CallCounts calls_by_path;
};

// From the program's "expect PATH CALLS" lines, in their order.
std::vector<ExpectedLaunch> expected_launches(const Recording& recording);

CallCounts calls_by_function(const std::vector<ExpectedLaunch>& launches);

// The profile and each of its launches are whole.
void expect_complete(const Report& report);

// The tree and the list of functions hold these calls and no others.
void expect_calls(const Report& report, const std::vector<ExpectedLaunch>& launches);

// The profile is complete, and holds just these launches with just their calls.
void expect_exact_trace(const Recording& recording, const std::vector<ExpectedLaunch>& launches);

// The same, for every launch of the program.
void expect_exact_trace(const Recording& recording);

}  // namespace warpglass::test
