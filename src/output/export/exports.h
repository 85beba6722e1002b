#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/calls/ranges.h"

namespace warpglass::output {

struct ExportRequest {
  std::filesystem::path profile;
  std::filesystem::path output;  // empty for stdout
  std::string format;
  std::string table;  // empty for the default
  std::vector<std::string> rule_folders;
  analysis::Ranges ranges;
  std::optional<uint64_t> max_events;  // replaces the format's own limits
};

std::vector<std::string> export_formats();

// Throws Error if the request's parts do not go together. It looks at no file.
void check_export(const ExportRequest& request);

// Gives the sentences that the user should see: what the profile or the export leaves out.
std::vector<std::string> export_profile(const ExportRequest& request);

}  // namespace warpglass::output
