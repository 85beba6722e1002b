// What the timeline holds, against what the programs' sources say.
#include <gmock/gmock.h>

#include <set>

#include "gpu/environment.h"
#include "gpu/timeline/recorded_run.h"

namespace warpglass::test {
namespace {

namespace timeline = format::timeline;

void expect_example_work(const RecordedProcess& process) {
  EXPECT_EQ(process.launches_of("add_one"), 3000U + 4 * 50 + 2);
  EXPECT_EQ(process.launches_of("scale"), 1U + 50 + 500);
  EXPECT_EQ(process.launches_of("refine"), 40U);
  EXPECT_EQ(process.memsets.size(), 3U + 50);
  std::map<std::pair<timeline::Memory, timeline::Memory>, uint64_t> copied;
  for (const auto& copy : process.copies) copied[{copy.from, copy.to}] += copy.bytes;
  using enum timeline::Memory;
  EXPECT_EQ(copied, (decltype(copied){{{kPageable, kDevice}, 4 * (64U << 20)},
                                      {{kDevice, kPinned}, 40 * (16U << 20)},
                                      {{kDevice, kPageable}, 4}}));
  std::map<timeline::Sync::Kind, int> syncs;
  for (const auto& sync : process.syncs) {
    ++syncs[sync.kind];
    ASSERT_EQ(sync.gpu, 0U);
    ASSERT_THAT(process.names[process.call_of.at(sync.correlation).name],
                testing::EndsWith("Synchronize"));
    if (sync.kind != timeline::Sync::Kind::kStream) continue;
    ASSERT_EQ(process.stream_names.at(sync.stream), "main");
  }
  EXPECT_EQ(syncs[timeline::Sync::Kind::kContext], 500);
  EXPECT_EQ(syncs[timeline::Sync::Kind::kStream], 505);
  EXPECT_EQ(syncs[timeline::Sync::Kind::kEvent], 2);
}

void expect_example_memory(const RecordedProcess& process) {
  std::multiset<uint64_t> allocated;
  for (const auto& each : process.allocations) {
    if (!each.is_release) allocated.insert(each.bytes >> 20);
  }
  EXPECT_THAT(allocated, testing::ElementsAre(16, 16, 32, 64, 64, 64));
  EXPECT_EQ(process.allocations.size(), 12U);
  const timeline::Range& phase = process.range("managed memory");
  std::map<timeline::Paging::Kind, uint64_t> sums;
  for (const auto& paging : process.paging) {
    sums[paging.kind] += paging.bytes + paging.faults;
    ASSERT_TRUE(paging.start_ns > phase.start_ns && paging.end_ns < phase.end_ns);
  }
  using enum timeline::Paging::Kind;
  EXPECT_EQ(sums[kToDevice], 64U << 20);
  EXPECT_EQ(sums[kToHost], 64U << 20);
  EXPECT_GT(sums[kGpuFaults], 0U);
  EXPECT_GT(sums[kCpuFault], 0U);
}

void expect_example_names(const RecordedProcess& process) {
  EXPECT_EQ(process.range("ready").kind, timeline::Range::Kind::kMark);
  EXPECT_EQ(process.range("two pipelines").kind, timeline::Range::Kind::kStarted);
  EXPECT_EQ(process.names[process.range("step").domain], "pipeline");
  EXPECT_EQ(process.range("step").colour, 0xff2a9d8f);
  for (const auto& kernel : process.kernels) {
    if (process.names[kernel.name].find("refine") == std::string::npos) continue;
    const uint32_t thread = process.call_of.at(kernel.correlation).thread;
    ASSERT_EQ(process.thread_names.at(thread), process.stream_names.at(kernel.stream));
  }
}

TEST(Timeline, HoldsEachKindOfRecordOfTheExample) {
  const RecordedRun run({example_program("timeline")});
  const RecordedProcess& process = run.only();
  EXPECT_EQ(run.result.out, "graph: 8, managed: 4\n");
  process.expect_whole();
  EXPECT_THAT(process.gpus.at(0).uuid, testing::MatchesRegex("GPU-.{8}(-.{4}){3}-.{12}"));
  expect_example_work(process);
  expect_example_memory(process);
  expect_example_names(process);
  // On one clock, a range that ends with a wait holds the kernels that it launched.
  const timeline::Range& phase = process.range("tiny launches");
  EXPECT_EQ(std::ranges::count_if(process.kernels,
                                  [&](const auto& kernel) {
                                    return kernel.start_ns > phase.start_ns &&
                                           kernel.end_ns < phase.end_ns;
                                  }),
            3000);
}

// How many kernels each call of a library's function launched.
std::vector<size_t> launches_in(const RecordedProcess& process, const std::string& library,
                                const std::string& function) {
  std::vector<size_t> launches;
  for (const timeline::Range& range : process.ranges) {
    if (process.names[range.name] != function) continue;
    EXPECT_EQ(range.kind, timeline::Range::Kind::kLibrary);
    EXPECT_EQ(process.names[range.domain], library);
    launches.push_back(std::ranges::count_if(process.kernels, [&](const timeline::Kernel& kernel) {
      const timeline::Call& call = process.call_of.at(kernel.correlation);
      return call.start_ns >= range.start_ns && call.end_ns <= range.end_ns;
    }));
  }
  return launches;
}

TEST(Timeline, NamesTheCallsOfCublas) {
  const std::string program = test_program("blas_products");
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "the build found no cuBLAS";
  const RecordedRun run({program});
  run.only().expect_whole();
  EXPECT_THAT(launches_in(run.only(), "cuBLAS", "cublasGemmEx"),
              testing::AllOf(testing::SizeIs(7), testing::Each(testing::Gt(0))));
}

TEST(Timeline, NamesTheCallsOfCudnn) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  const RecordedRun run({"python3", test_program("cudnn_convolutions.py")});
  EXPECT_EQ(run.result.out, "each sum: 72.0\n");
  run.only().expect_whole();
  EXPECT_THAT(launches_in(run.only(), "cuDNN", "cudnnBackendExecute"),
              testing::AllOf(testing::SizeIs(3), testing::Each(testing::Gt(0))));
}

TEST(Timeline, KeepsLongAndOddNames) {
  const RecordedRun run(timeline_case("names"));
  const RecordedProcess& process = run.only();
  process.expect_whole();
  const timeline::Kernel& kernel = process.kernels.at(0);
  EXPECT_GT(process.names[kernel.name].size(), 4096U);
  EXPECT_THAT(kernel.grid, testing::ElementsAre(2, 3, 4));
  EXPECT_THAT(kernel.block, testing::ElementsAre(8, 2, 1));
  EXPECT_EQ(kernel.dynamic_shared_bytes, 512U);
  EXPECT_TRUE(process.range("=1+1 <b>\"it's\"</b>\n").is_open);
  EXPECT_FALSE(process.range("größe 日本 🙂").is_open);
  EXPECT_LT(process.range("before CUDA").start_ns, process.windows.begin()->first);
}

TEST(Timeline, FiltersChooseKernels) {
  const auto kept = [](const std::vector<std::string>& flags) {
    const RecordedRun run(timeline_case("parts"), flags);
    run.only().expect_whole();
    return std::tuple(run.only().launches_of("tick"), run.only().launches_of("take_time"),
                      run.only().windows.size());
  };
  EXPECT_THAT(kept({"--exclude", "tick"}), testing::FieldsAre(0, 3, 1));
  EXPECT_THAT(kept({"--launch-skip", "98", "--launch-count", "10"}), testing::FieldsAre(9, 1, 1));
  EXPECT_THAT(kept({"--nvtx", "part"}), testing::FieldsAre(0, 3, 1));
  EXPECT_THAT(kept({"--profile-from-start", "off"}), testing::FieldsAre(0, 3, 2));
}

TEST(Timeline, IsWholeAfterItsDurationThoughTheProgramIsKilledLater) {
  const RecordedRun run(timeline_case("steady"), {"--delay", "2", "--duration", "0.5"});
  const RecordedProcess& process = run.only();
  EXPECT_TRUE(process.ended && process.losses.empty());
  EXPECT_GE(process.calls.size() + 2, 2 * process.kernels.size());
  ASSERT_EQ(process.windows.size(), 1U);
  const timeline::Window& window = process.windows.begin()->second;
  EXPECT_TRUE(window.cut_at_start && window.cut_at_end);
  EXPECT_GE(window.start_ns - window.process_start_ns, 1'900'000'000U);
  EXPECT_THAT(process.kernels.size(), testing::AllOf(testing::Gt(0U), testing::Le(105U)));
  EXPECT_EQ(process.range("all").start_ns, window.start_ns);
  EXPECT_EQ(process.range("all").end_ns, window.end_ns);
}

TEST(Timeline, SharesAProfileWithCalls) {
  const RecordedRun run(timeline_case("ten"), {"--timeline", "--calls"});
  EXPECT_EQ(run.only().kernels.size(), 10U);
  EXPECT_EQ(run.other_files, 1U);
}

}  // namespace
}  // namespace warpglass::test
