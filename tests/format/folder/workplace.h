#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <string>

#include "base/files.h"
#include "base/process.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A folder in which a user types commands.
class Workplace : public testing::Test {
 protected:
  // $EXAMPLES has the example recordings. `$APP _exit` records a timeline on the fake driver.
  // `wait_for FILE` lets processes take turns, and ends one that would wait for ever.
  Captured shell(const std::string& script) {
    constexpr const char* kStart = R"(cd "$0"; umask 022
      wait_for() { for _ in $(seq 3000); do [ -e "$1" ] && return; sleep 0.02; done; exit 99; }
      export -f wait_for
    )";
    return run_captured({{"bash", "-c", kStart + script, folder_.path()},
                         {{"PATH", fs::path(WARPGLASS_PROGRAM).parent_path().string() + ":" +
                                       environment_value("PATH")},
                          {"LD_LIBRARY_PATH", FAKE_CUDA},
                          {"APP", GUEST_CASES},
                          {"EXAMPLES", PROJECT_FOLDER "/examples/recordings"},
                          {"NCU_CSV", PROJECT_FOLDER "/tests/rules/fixtures/ncu-raw.csv"},
                          {"KILLER", KILL_AT_STEP}}});
  }

  // Each file below this path, but for the markers of runs.
  std::map<std::string, Bytes> files_below(const std::string& name) {
    std::map<std::string, Bytes> files;
    for (const auto& entry : fs::recursive_directory_iterator(folder_ / name)) {
      const std::string path = entry.path().lexically_relative(folder_ / name);
      if (entry.is_regular_file() && !path.starts_with(".runs/")) files[path] = read_file(entry);
    }
    return files;
  }

  ScratchFolder folder_;
};

}  // namespace warpglass::test
