#include "collect/capture/leading_launches.h"

#include <gmock/gmock.h>

namespace warpglass::collect {
namespace {

using testing::FieldsAre;

constexpr uint64_t kUs = 1000;
constexpr uint64_t kMs = 1000 * kUs;

// Plays a program's launches to the picker, as the collector would.
class Picking : public testing::Test {
 protected:
  struct Saved {
    uint32_t blocks;
    uint64_t ns;
  };

  void launch(int times, const std::string& symbol, uint32_t blocks, uint64_t ns,
              const void* function = nullptr) {
    const format::capture::Capture capture{
        .launch = {symbol, {blocks, 1, 1}, {128, 1, 1}}, .duration_ns = ns, .has_output = true};
    for (; times > 0; --times) {
      if (picker_.wants({symbol, function, capture.launch.grid, capture.launch.block})) {
        const Attempt attempt{capture, function, ns, trying_ns_};
        held_up_ns_ += trying_ns_;
        if (!picker_.name_for(attempt).empty()) {
          picker_.note_saved(attempt, "", saving_ns_);
          held_up_ns_ += saving_ns_;
          saved_[symbol] = {blocks, ns};
        }
      }
      format::timeline::Kernel run;
      run.grid = capture.launch.grid;
      run.block = capture.launch.block;
      run.end_ns = ns;
      picker_.note_kernel(symbol, run);
      program_ns_ += ns;
    }
  }

  uint64_t trying_ns_ = kMs;
  uint64_t saving_ns_ = 20 * kMs;
  uint64_t program_ns_ = 0;
  uint64_t held_up_ns_ = 0;
  std::map<std::string, Saved> saved_;
  LeadingLaunches picker_{[this] { return program_ns_ + held_up_ns_; }};
};

TEST_F(Picking, PassesOverWarmUpAndASmallLateBatch) {
  launch(5, "step", 16, 50 * kUs);
  launch(1, "step", 1000, 30 * kMs);
  launch(200, "step", 1000, 2 * kMs);
  launch(3, "step", 100, 200 * kUs);
  EXPECT_THAT(saved_["step"], FieldsAre(1000, 2 * kMs));
}

TEST_F(Picking, TakesTheVersionThatAnAutotunerChose) {
  const std::array<int, 3> versions{};
  launch(100, "product", 4096, kMs, &versions[0]);
  launch(250, "product", 256, 400 * kUs, &versions[1]);
  launch(50, "product", 64, 2 * kMs, &versions[2]);
  launch(100, "product", 256, 400 * kUs, &versions[1]);
  EXPECT_THAT(saved_["product"], FieldsAre(256, 400 * kUs));
}

TEST_F(Picking, SavesNeitherSmallKernelsNorThoseThatOnlyDelay) {
  launch(10, "solve", 1000, 10 * kMs);
  launch(10, "tidy", 1, 5 * kUs);
  launch(3, "_ZN15stream_executor3gpu12_GLOBAL__N_111DelayKernelEPNS0_17GpuSemaphoreStateES2_", 1,
         100 * kMs);
  EXPECT_THAT(saved_, testing::ElementsAre(testing::Key("solve")));
}

TEST_F(Picking, KeepsToItsAllowanceAmongThousandsOfKernels) {
  for (int kernel = 0; kernel < 5000; ++kernel) launch(4, "k" + std::to_string(kernel), 64, kMs);
  const auto elapsed_ns = static_cast<double>(program_ns_ + held_up_ns_);
  EXPECT_LE(held_up_ns_,
            LeadingLaunches::kTryingNs + LeadingLaunches::kSavingNs + 2 * saving_ns_ +
                (LeadingLaunches::kTryingPart + LeadingLaunches::kSavingPart) * elapsed_ns);
}

}  // namespace
}  // namespace warpglass::collect
