#include "gpu/expectations.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <sstream>

namespace warpglass::test {
namespace {

void expect_equal_counts(const char* table, CallCounts traced, CallCounts expected) {
  for (const auto& entry : traced) expected.try_emplace(entry.first, 0);
  std::string differences;
  int shown = 0;
  for (const auto& [name, count] : expected) {
    if (traced[name] != count && ++shown <= 20) {
      differences += fmt::format("  {}: traced {}, expected {}\n", name, traced[name], count);
    }
  }
  if (shown > 0)
    ADD_FAILURE() << shown << " counts differ in the " << table << ":\n" << differences;
}

std::string launch_name(const std::string& kernel, uint64_t threads) {
  return fmt::format("{} with {} threads", kernel, threads);
}

}  // namespace

std::vector<ExpectedLaunch> expected_launches(const Recording& recording) {
  std::vector<ExpectedLaunch> launches;
  std::istringstream lines(recording.program_output());
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    std::string path;
    uint64_t calls = 0;
    if (!(std::istringstream(line) >> word >> path >> calls) || word != "expect") continue;
    if (path.find('/') == std::string::npos) launches.push_back({path});
    launches.back().calls_by_path[path] = calls;
  }
  EXPECT_FALSE(launches.empty()) << "the program printed no expected calls";
  return launches;
}

void expect_complete(const Report& report) {
  EXPECT_TRUE(report.complete);
  size_t cut_off = 0;
  for (const Report::Launch& launch : report.launches) cut_off += launch.complete ? 0 : 1;
  EXPECT_EQ(cut_off, 0U) << "of " << report.launches.size() << " launches";
}

CallCounts calls_by_function(const std::vector<ExpectedLaunch>& launches) {
  CallCounts counts;
  for (const ExpectedLaunch& launch : launches) {
    for (const auto& [path, calls] : launch.calls_by_path) {
      if (calls != 0) counts[launch.kernel + '/' + path.substr(path.rfind('/') + 1)] += calls;
    }
  }
  return counts;
}

void expect_calls(const Report& report, const std::vector<ExpectedLaunch>& launches) {
  CallCounts by_path;
  for (const ExpectedLaunch& launch : launches) {
    for (const auto& [path, calls] : launch.calls_by_path) by_path[path] += calls;
  }
  expect_equal_counts("functions", report.functions, calls_by_function(launches));
  expect_equal_counts("tree", report.calls_by_path(), by_path);
}

void expect_exact_trace(const Recording& recording, const std::vector<ExpectedLaunch>& launches) {
  const Report& report = recording.report();
  expect_complete(report);
  expect_calls(report, launches);
  CallCounts traced;
  CallCounts expected;
  for (const Report::Launch& launch : report.launches) {
    ++traced[launch_name(launch.kernel, launch.threads)];
  }
  for (const ExpectedLaunch& launch : launches) {
    ++expected[launch_name(launch.kernel, launch.calls_by_path.at(launch.kernel))];
  }
  expect_equal_counts("launches", traced, expected);
}

void expect_exact_trace(const Recording& recording) {
  expect_exact_trace(recording, expected_launches(recording));
}

}  // namespace warpglass::test
