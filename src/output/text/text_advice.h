#pragma once

#include "analysis/report.h"
#include "output/sink.h"

// The ranked advice, as `report`, `explain` and `report --editor` write it.
namespace warpglass::output {

constexpr std::string_view kAdviceHeading = "Advice, by the time that it saves in the whole run";

// The first `most` changes, without a heading. Gives the number of those that it left out.
size_t write_changes(const analysis::Report& report, size_t most, Sink& sink);

// A loss, a change or a remark, in one piece of text.
struct Annotation {
  enum class Level : uint8_t { kError, kWarning, kNote };

  std::string_view kind;
  Level level = Level::kWarning;
  binary::SourceLine source;  // its line is 0 if it has no place in the source
  std::string message;
};

// The losses first, and then the changes in their order.
std::vector<Annotation> annotations_of(const analysis::Report& report);

// A line for each: "FILE:LINE: message". One without a source line names the profile.
void write_for_editor(const analysis::Report& report, Sink& sink);

}  // namespace warpglass::output
