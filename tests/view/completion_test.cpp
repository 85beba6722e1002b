#include <gmock/gmock.h>

#include "base/process.h"

namespace warpglass::test {
namespace {

// What bash offers for the last of these words.
std::string offers_for(std::vector<std::string> words) {
  constexpr const char* kAsk = R"sh(eval "$("$0" completion)"
    COMP_WORDS=(warpglass "$@"); COMP_CWORD=$#; _warpglass; echo -n "${COMPREPLY[*]}")sh";
  words.insert(words.begin(), {"bash", "-c", kAsk, WARPGLASS_PROGRAM});
  const Captured run = run_captured({words});
  EXPECT_EQ(run.err, "");
  return run.out;
}

TEST(Completion, OffersVerbsFlagsAndChoices) {
  EXPECT_EQ(offers_for({"re"}), "record replay report");
  EXPECT_EQ(offers_for({"record", "--calls", "--launch-"}), "--launch-count --launch-skip");
  EXPECT_EQ(offers_for({"view", "run.wgp", "--order", "s"}), "sm start");
}

TEST(Completion, LeavesFilesAndTheProgramsArgumentsToTheShell) {
  EXPECT_EQ(offers_for({"report", "r"}), "");
  EXPECT_EQ(offers_for({"record", "--", "./app", "--c"}), "");
}

}  // namespace
}  // namespace warpglass::test
