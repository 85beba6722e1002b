#pragma once

#include "analysis/report.h"
#include "view/threads/colours.h"

namespace warpglass::view {

struct ViewableLaunch {
  profile::LaunchExtent extent;
  FunctionId kernel = 0;
  uint64_t threads = 0;
  uint64_t records = 0;

  [[nodiscard]] uint64_t duration_ns() const { return extent.end_ns - extent.start_ns; }
  // "PROCESS.CONTEXT.LAUNCH", by which the page names it.
  [[nodiscard]] std::string key() const;
};

// All that the viewer takes from a report, in a form that can be kept.
struct Summary {
  std::string document;  // a TableJson: the report's tables, and those that only the page needs
  std::vector<Slot> slots;
  // The longest first: those in the page's list of launches, and each kernel's longest.
  std::vector<ViewableLaunch> launches;
  std::vector<std::string> caveats;  // of a trace that is filtered, sampled or incomplete
};

// `baseline` may be null.
Summary summarize(const analysis::Report& report, const analysis::Report* baseline);

Bytes encode(const Summary& summary);
Summary decode_summary(ByteView bytes);

}  // namespace warpglass::view
