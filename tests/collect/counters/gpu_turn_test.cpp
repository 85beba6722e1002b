#include "collect/counters/gpu_turn.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

bool holds_in_another_process(const std::function<bool()>& claim) {
  const pid_t child = fork();
  if (child == 0) _exit(claim() ? 0 : 1);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

using namespace std::chrono_literals;

// Gives the process, once it has the turn. That lasts for as long as `holds` says.
pid_t start_holder(const test::ScratchFolder& folder, bool (*holds)(const GpuTurn&)) {
  const pid_t holder = fork();
  if (holder == 0) {
    const auto turn = GpuTurn::ask_for(folder / "lock", 0s);
    std::filesystem::create_directory(folder / "taken");
    while (holds(*turn)) usleep(10'000);
    std::filesystem::create_directory(folder / "given up");
    _exit(0);
  }
  while (!std::filesystem::exists(folder / "taken")) usleep(1000);
  return holder;
}

TEST(GpuTurns, ThatAreAskedForComeOnceTheirHolderHasEndedThem) {
  const test::ScratchFolder folder;
  const pid_t holder = start_holder(folder, [](const GpuTurn& turn) { return !turn.is_over(); });
  EXPECT_NE(GpuTurn::ask_for(folder / "lock", 60s), nullptr);
  EXPECT_TRUE(std::filesystem::exists(folder / "given up"));
  waitpid(holder, nullptr, 0);
}

TEST(GpuTurns, ThatAreAskedForDoNotComeFromAHolderThatDoesNotAnswer) {
  const test::ScratchFolder folder;
  const pid_t holder = start_holder(folder, [](const GpuTurn& /*unused*/) { return true; });
  EXPECT_EQ(GpuTurn::ask_for(folder / "lock", 20ms), nullptr);
  kill(holder, SIGKILL);
  waitpid(holder, nullptr, 0);
  EXPECT_NE(GpuTurn::ask_for(folder / "lock", 0s), nullptr);
}

TEST(GpuTurns, ThatAreKeptAreRefusedWithoutAWaitUntilTheirEnd) {
  const test::ScratchFolder folder;
  const auto gets_it = [&] { return GpuTurn::ask_for(folder / "lock", 24h) != nullptr; };
  auto turn = GpuTurn::ask_for(folder / "lock", 0s);
  turn->keep();
  EXPECT_FALSE(holds_in_another_process(gets_it));
  GpuTurn::give_up_all();
  EXPECT_FALSE(holds_in_another_process(gets_it));
  turn.reset();
  EXPECT_TRUE(holds_in_another_process(gets_it));
}

TEST(GpuTurns, ALongWaitSaysWhoHasTheTurn) {
  const test::ScratchFolder folder;
  const std::filesystem::path file = folder / "lock";
  const pid_t holder = fork();
  if (holder == 0) {
    const GpuTurn turn(file, [] {});
    std::filesystem::create_directory(folder / "taken");
    while (!turn.is_over()) usleep(10'000);  // until the test waits
    sleep(4);
    _exit(0);
  }
  while (!std::filesystem::exists(folder / "taken")) usleep(1000);
  testing::internal::CaptureStderr();
  const GpuTurn turn(file, [] {});
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::HasSubstr("process " + std::to_string(holder) + " (collect_counter)"));
  waitpid(holder, nullptr, 0);
}

TEST(GpuTurns, SamplersShareOneThatNoCountersCanHaveMeanwhile) {
  const test::ScratchFolder folder;
  const std::filesystem::path file = folder / "lock";
  const pid_t counters = fork();
  if (counters == 0) {
    const GpuTurn turn(file, [] {});
    std::filesystem::create_directory(folder / "taken");
    while (!turn.is_over()) usleep(10'000);  // until the test waits
    std::filesystem::create_directory(folder / "handed over");
    _exit(0);
  }
  while (!std::filesystem::exists(folder / "taken")) usleep(1000);
  const auto turn = GpuTurn::share(file);
  EXPECT_TRUE(std::filesystem::exists(folder / "handed over"));
  waitpid(counters, nullptr, 0);
  EXPECT_TRUE(holds_in_another_process([&] { return GpuTurn::share(file) != nullptr; }));
  EXPECT_FALSE(holds_in_another_process([&] { return GpuTurn::ask_for(file, 0s) != nullptr; }));
}

TEST(GpuTurns, AreFreeWhereNothingCanBeLocked) {
  EXPECT_NE(GpuTurn::ask_for("/absent/lock", 0s), nullptr);
}

}  // namespace
}  // namespace warpglass::collect
