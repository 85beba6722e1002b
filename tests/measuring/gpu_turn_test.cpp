#include "collect/gpu_turn.h"

#include <gtest/gtest.h>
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

TEST(GpuTurns, AreFreeWhereNothingCanBeLocked) {
  EXPECT_FALSE(GpuTurn::is_taken("/absent/lock"));
  EXPECT_NE(GpuTurn::take_if_free("/absent/lock"), nullptr);
}

}  // namespace
}  // namespace warpglass::collect
