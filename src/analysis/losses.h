#pragma once

#include <string>
#include <vector>

#include "profile/calls/trace.h"

// What is missing from a profile, and what held the program up while it was recorded?
namespace warpglass::analysis {

enum class Severity : uint8_t {
  kError,    // something that was asked for is missing or wrong: the profile is incomplete
  kWarning,  // the counts are whole
};

struct LossRow {
  std::string_view kind;
  Severity severity = Severity::kError;
  std::string subject;
  uint64_t count = 1;
  std::string text;
  std::optional<uint64_t> duration_ns;
};

// The errors come first. Without a trace, only those that the metadata shows.
std::vector<LossRow> find_losses(const profile::Profile& profile, const profile::Trace* trace);

bool is_complete(const std::vector<LossRow>& losses);

}  // namespace warpglass::analysis
