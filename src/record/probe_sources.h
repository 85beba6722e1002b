#pragma once

#include <string>
#include <string_view>
#include <vector>

// The command line's side of --probe.
namespace warpglass::record {

struct ShippedProbe {
  std::string_view name;
  std::string_view purpose;  // its first line
  std::string_view source;
};

std::vector<ShippedProbe> shipped_probes();
// Throws Error, with the names that there are, for any other.
ShippedProbe shipped_probe(std::string_view name);

// This name stands for the shipped probes from which the report draws cures.
constexpr std::string_view kCuresName = "cures";
constexpr std::string_view kCuresProbes =
    "coalescing,bank-conflicts,divergence,barrier-wait,block-time";

// Compiles what the user gave to --probe, for Settings::probes. Each is a file, or names of shipped
// probes between commas. Throws Error for any that could not run.
std::vector<std::string> compile_probes(const std::vector<std::string>& requests);

}  // namespace warpglass::record
