#pragma once

#include "analysis/report.h"

namespace warpglass::view {

// One of the report's notes on what the profile covers.
struct ScopeNote {
  // The recording that it is about: "calls", "counters", "timeline", or "scope" for all.
  std::string_view kind;
  std::string_view text;
};

std::vector<ScopeNote> scope_by_kind(const analysis::Report& report);

// What a picture of one kind of recording must say: its notes, and whether there are losses.
std::vector<std::string> caveats_of(const analysis::Report& report, std::string_view kind);

}  // namespace warpglass::view
