#pragma once

#include "analysis/report.h"
#include "output/sink.h"

// The ranked advice, as `report`, `explain` and `report --editor` write it.
namespace warpglass::output {

constexpr std::string_view kAdviceHeading = "Advice, by the time that it saves in the whole run";

// The first `most` changes, without a heading. Gives the number of those that it left out.
size_t write_changes(const analysis::Report& report, size_t most, Sink& sink);

// A line for each loss, change and remark: "FILE:LINE: message". One without a source line names
// the profile.
void write_for_editor(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
