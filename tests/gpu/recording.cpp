#include "gpu/recording.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::test {
namespace {

constexpr int kTimedOutStatus = 124;

std::string shortened(const std::string& text, size_t limit) {
  if (text.size() <= limit) return text;
  return text.substr(0, limit / 2) + "\n[...]\n" + text.substr(text.size() - limit / 2);
}

void print_section(const std::string& title, const std::string& text, size_t limit) {
  if (!text.empty()) fmt::print("--- {}\n{}\n", title, shortened(text, limit));
}

std::string described(ExitStatus status) {
  return fmt::format("exit status {}{}", status.code,
                     status.code == kTimedOutStatus ? " (timed out)" : "");
}

}  // namespace

Recording::Recording(std::vector<std::string> program, RecordOptions options)
    : program_(std::move(program)), options_(std::move(options)) {
  skip_without_driver();
  plain_ = run(program_);
  if (plain_.status.code == kSkippedStatus) skip_test(plain_.err);
  try {
    record_and_report();
  } catch (...) {
    explain_failure();
    throw;
  }
}

Recording::~Recording() {
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0) explain_failure();
}

Captured Recording::run(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(),
                   {"timeout", "--kill-after=5", std::to_string(options_.timeout_seconds)});
  return run_captured({arguments, options_.environment});
}

void Recording::record_and_report() {
  if (plain_.status.code != options_.exit_status) {
    fail("the program fails without Warpglass too: {}", described(plain_.status));
  }
  std::vector<std::string> command{warpglass_program(), "record", options_.mode, "-o", profile_};
  command.insert(command.end(), options_.flags.begin(), options_.flags.end());
  command.emplace_back("--");
  command.insert(command.end(), program_.begin(), program_.end());
  recorded_ = run(command);
  if (recorded_.status.code != plain_.status.code) {
    fail("the recorded run ended with {}", described(recorded_.status));
  }
  EXPECT_TRUE(options_.prints_times || recorded_.out == plain_.out)
      << "recording changed the program's output";

  const Captured json = read_with("report", {"--json"});
  if (json.status.code != 0) fail("the report ended with {}: {}", described(json.status), json.err);
  report_ = Report::parse(json.out);
}

Captured Recording::read_with(const std::string& verb,
                              const std::vector<std::string>& flags) const {
  std::vector<std::string> command{warpglass_program(), verb, profile_};
  command.insert(command.end(), flags.begin(), flags.end());
  return run(command);
}

uint64_t Recording::printed(const std::string& label) const {
  const std::string lines = '\n' + recorded_.out;
  const std::string start = fmt::format("\n{}: ", label);
  const size_t at = lines.find(start);
  if (at == std::string::npos) fail("the program printed no line '{}: N'", label);
  return std::stoull(lines.substr(at + start.size()));
}

void Recording::explain_failure() const {
  fmt::print("--- record {} {} -- {}\n", options_.mode, fmt::join(options_.flags, " "),
             fmt::join(program_, " "));
  print_section("plain stdout", plain_.out, 600);
  print_section("plain stderr", plain_.err, 1500);
  if (recorded_.out != plain_.out) print_section("recorded stdout", recorded_.out, 600);
  print_section("recorded stderr", recorded_.err, 2500);
  std::error_code ignored;
  if (!std::filesystem::exists(profile_, ignored)) return;
  const Captured text = read_with("report");
  print_section("report", text.err + text.out, 3000);

  const std::filesystem::path folder = environment_value("WARPGLASS_FAILED_PROFILES");
  if (folder.empty()) return;
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  std::string name = fmt::format("{}.{}.wgp", test->test_suite_name(), test->name());
  std::replace(name.begin(), name.end(), '/', '.');
  std::filesystem::create_directories(folder, ignored);
  std::filesystem::copy(profile_, folder / name, ignored);
}

}  // namespace warpglass::test
