#pragma once

#include <string>
#include <vector>

#include "profile/calls/trace.h"

// What must a reader know to take the numbers rightly?
namespace warpglass::analysis {

// Which launches and blocks the profile covers, or why it covers none. Empty if it covers all.
std::vector<std::string> scope_notes(const profile::Profile& profile);

// How the times and the tree came about.
std::vector<std::string> method_notes(const profile::Profile& profile, const profile::Trace& trace,
                                      bool has_calls);

}  // namespace warpglass::analysis
