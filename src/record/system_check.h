#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpglass::record {

struct Check {
  enum class State { kGood, kNote, kBlocking };  // kBlocking: call tracing cannot work
  std::string subject;
  State state = State::kGood;
  std::string finding;
  std::string remedy;
};

// Where the collector stands, in the build tree and in the package.
std::filesystem::path collector_path();

// Reads a counter on each GPU, so it takes a second. Its state is never kBlocking.
Check check_counters();

// The collector, driver, GPUs, CUPTI, nvdisasm and permissions.
std::vector<Check> check_system();

}  // namespace warpglass::record
