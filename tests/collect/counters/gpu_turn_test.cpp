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

bool is_unclaimed(const std::filesystem::path& file) {
  return holds_in_another_process([&] { return GpuTurn::share_if_unclaimed(file) != nullptr; });
}

// Gives the process, once it has a share. It lives for as long as `keeps` says.
pid_t start_sharer(const test::ScratchFolder& folder, bool (*keeps)(const GpuTurn&)) {
  const pid_t sharer = fork();
  if (sharer == 0) {
    const auto turn = GpuTurn::share_if_unclaimed(folder / "lock");
    std::filesystem::create_directory(folder / "shared");
    while (keeps(*turn)) usleep(10'000);
    std::filesystem::create_directory(folder / "given up");
    _exit(0);
  }
  while (!std::filesystem::exists(folder / "shared")) usleep(1000);
  return sharer;
}

TEST(GpuTurns, AClaimWaitsForTheOtherSharesAndAllowsNoNewOne) {
  const test::ScratchFolder folder;
  const pid_t sharer = start_sharer(folder, [](const GpuTurn& turn) { return !turn.is_over(); });
  auto turn = GpuTurn::share_if_unclaimed(folder / "lock");
  ASSERT_NE(turn, nullptr);
  EXPECT_TRUE(turn->claim(std::chrono::seconds(60), [] {}));
  EXPECT_TRUE(std::filesystem::exists(folder / "given up"));
  waitpid(sharer, nullptr, 0);
  EXPECT_FALSE(is_unclaimed(folder / "lock"));
  turn.reset();
  EXPECT_TRUE(is_unclaimed(folder / "lock"));
}

TEST(GpuTurns, AClaimFailsWhileAnotherProcessKeepsItsShare) {
  const test::ScratchFolder folder;
  const pid_t sharer = start_sharer(folder, [](const GpuTurn& /*unused*/) { return true; });
  const auto turn = GpuTurn::share_if_unclaimed(folder / "lock");
  int rounds = 0;
  EXPECT_FALSE(turn->claim(std::chrono::milliseconds(200), [&] { ++rounds; }));
  EXPECT_GT(rounds, 0);
  EXPECT_TRUE(is_unclaimed(folder / "lock"));
  kill(sharer, SIGKILL);
  waitpid(sharer, nullptr, 0);
  EXPECT_TRUE(turn->claim({}, [] {}));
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
  EXPECT_FALSE(holds_in_another_process([&] { return GpuTurn::share(file)->claim({}, [] {}); }));
}

TEST(GpuTurns, AreFreeWhereNothingCanBeLocked) {
  const auto turn = GpuTurn::share_if_unclaimed("/absent/lock");
  ASSERT_NE(turn, nullptr);
  EXPECT_TRUE(turn->claim({}, [] {}));
}

}  // namespace
}  // namespace warpglass::collect
