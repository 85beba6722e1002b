#pragma once

#include "analysis/calls/timeline_cut.h"
#include "analysis/report.h"
#include "output/export/output_folder.h"

namespace warpglass::output {

// A version 4 database for hpcviewer. Its summary is the whole profile's tree; each thread of the
// cut has a trace line, and a profile of the time in that line.
class HpctoolkitWriter {
 public:
  // Throws Error unless the folder is new, empty or an earlier export.
  explicit HpctoolkitWriter(const std::filesystem::path& folder);

  void write(const analysis::Report& report, const analysis::TimelineCut& cut,
             const std::vector<std::string>& notes);

 private:
  OutputFolder folder_;
};

}  // namespace warpglass::output
