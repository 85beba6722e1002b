#include "collect/counters/gpu_turn.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/scratch_folder.h"

namespace warpglass::collect {
namespace {

bool holds_in_another_process(const std::function<bool()>& claim) {
  const pid_t child = fork();
  if (child == 0) _exit(claim() ? 0 : 1);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(GpuTurns, OneProcessHasTheTurnUntilItEndsIt) {
  const test::ScratchFolder folder;
  const std::filesystem::path file = folder / "lock";
  const auto is_taken = [&] { return GpuTurn::is_taken(file); };
  const auto gets_it = [&] { return GpuTurn::take_if_free(file) != nullptr; };
  auto turn = GpuTurn::take_if_free(file);
  ASSERT_NE(turn, nullptr);
  EXPECT_TRUE(holds_in_another_process(is_taken));
  EXPECT_FALSE(holds_in_another_process(gets_it));
  turn.reset();
  EXPECT_FALSE(holds_in_another_process(is_taken));
  EXPECT_TRUE(holds_in_another_process(gets_it));
}

TEST(GpuTurns, ALongWaitSaysWhoHasTheTurn) {
  const test::ScratchFolder folder;
  const std::filesystem::path file = folder / "lock";
  const pid_t holder = fork();
  if (holder == 0) {
    const GpuTurn turn(file, [] {});
    while (!turn.is_over()) usleep(10'000);  // until the test waits
    sleep(4);
    _exit(0);
  }
  while (!GpuTurn::is_taken(file)) usleep(1000);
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
    while (!turn.is_over()) usleep(10'000);  // until the test waits
    std::filesystem::create_directory(folder / "handed over");
    _exit(0);
  }
  while (!GpuTurn::is_taken(file)) usleep(1000);
  const auto turn = GpuTurn::share(file);
  EXPECT_TRUE(std::filesystem::exists(folder / "handed over"));
  waitpid(counters, nullptr, 0);
  EXPECT_TRUE(holds_in_another_process([&] { return GpuTurn::share(file) != nullptr; }));
  EXPECT_FALSE(holds_in_another_process([&] { return GpuTurn::take_if_free(file) != nullptr; }));
}

TEST(GpuTurns, AreFreeWhereNothingCanBeLocked) {
  EXPECT_FALSE(GpuTurn::is_taken("/absent/lock"));
  EXPECT_NE(GpuTurn::take_if_free("/absent/lock"), nullptr);
}

}  // namespace
}  // namespace warpglass::collect
