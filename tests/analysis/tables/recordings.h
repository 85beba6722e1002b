#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "base/process.h"

namespace warpglass::test {

// Every profile in the repository, and a page of Nsight Compute's, relative to its root.
inline std::vector<std::string> all_recordings() {
  namespace fs = std::filesystem;
  std::vector<std::string> paths{"tests/rules/fixtures/ncu-raw.csv"};
  for (const char* folder : {PROJECT_FOLDER "/examples/recordings", PROJECT_FOLDER "/tests"}) {
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(folder)) {
      const fs::path& entry = each.path();
      if (entry.extension() == ".wgp") paths.push_back(entry.lexically_relative(PROJECT_FOLDER));
    }
  }
  std::ranges::sort(paths);
  return paths;
}

inline std::string in_repository(const std::string& path) {
  return std::filesystem::path(PROJECT_FOLDER) / path;
}

// What a command that must succeed prints.
inline Captured warpglass_says(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), WARPGLASS_PROGRAM);
  Captured run = run_captured({arguments});
  EXPECT_EQ(run.status.code, 0) << run.err;
  return run;
}

// Makes one profile of several of the examples' recordings.
inline void join_examples(const std::vector<std::string>& names,
                          const std::filesystem::path& into) {
  using std::filesystem::copy_options;
  for (const std::string& name : names) {
    std::filesystem::copy(in_repository("examples/recordings/" + name + ".wgp"), into,
                          copy_options::recursive | copy_options::skip_existing);
  }
}

}  // namespace warpglass::test
