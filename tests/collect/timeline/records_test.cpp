// The collector's way from NVTX's calls and CUPTI's records to the timeline's, without a GPU.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

#include "collect/core/clock.h"
#include "collect/core/nvtx_log.h"
#include "collect/timeline/activity_records.h"
#include "collect/timeline/trivial_calls.h"
#include "cuda/loaded_objects.h"
#include "images/images.h"
#include "support/scratch_folder.h"

namespace warpglass::collect::timeline {
namespace {

using format::timeline::Range;

std::vector<std::string> ended_names(NvtxLog& log) {
  std::vector<Range> ranges;
  log.take_ended(ranges);
  const std::vector<std::string> names = log.names().take_new().names;
  std::vector<std::string> ended;
  ended.reserve(ranges.size());
  for (const Range& range : ranges) ended.push_back(names.at(range.name - 1));
  return ended;
}

TEST(NvtxLog, EachDomainHasItsOwnStack) {
  NvtxLog log;
  const NvtxDomain* other = log.domain("other");
  EXPECT_EQ(log.push({nullptr, "outer"}), 0);
  EXPECT_EQ(log.push({other, "across"}), 0);
  EXPECT_EQ(log.push({nullptr, "inner"}), 1);
  for (const int depth : {1, 0, -1}) EXPECT_EQ(log.pop(nullptr), depth);
  EXPECT_EQ(log.pop(other), 0);
  EXPECT_THAT(ended_names(log), testing::ElementsAre("inner", "outer", "across"));
}

TEST(NvtxLog, KeepsOnlyTheLibraryCallsThatTheProgramMadeForWork) {
  NvtxLog log;
  const NvtxDomain* cublas = log.domain("cuBLAS");
  for (const char* name : {"cublasSetStream_v2", "cublasGemmEx", "cublasSetMatrix"}) {
    log.push({cublas, name});
    log.push({cublas, "cublasLtTSTMatmul"});
    log.pop(cublas);
    log.pop(cublas);
  }
  EXPECT_THAT(ended_names(log), testing::ElementsAre("cublasGemmEx", "cublasSetMatrix"));
}

TEST(NvtxLog, APushedRangeSelectsItsThreadAndAStartedOneAll) {
  NvtxLog log;
  log.want("solver@step");
  const auto elsewhere = [&] {
    bool inside = false;
    std::thread([&] { inside = log.in_wanted_range(); }).join();
    return inside;
  };
  log.push({nullptr, "step"});
  EXPECT_FALSE(log.in_wanted_range());
  log.push({log.domain("solver"), "step"});
  EXPECT_TRUE(log.in_wanted_range() && !elsewhere());
  const uint64_t started = log.start({log.domain("solver"), "step"});
  EXPECT_TRUE(elsewhere());
  log.end(started);
  EXPECT_FALSE(elsewhere());
}

TEST(NvtxLog, APushedRangeSelectsWhatAutogradLaunchesForItsThread) {
  NvtxLog log;
  log.want("backward");
  const auto selects_launch_of = [&](const char* thread_name) {
    bool inside = false;
    std::thread([&] {
      pthread_setname_np(pthread_self(), thread_name);
      log.note_launch();
      inside = log.in_wanted_range();
    }).join();
    return inside;
  };
  for (int forward = 0; forward < 5; ++forward) log.note_launch();
  EXPECT_FALSE(selects_launch_of("pt_autograd_0"));
  log.push({nullptr, "backward"});
  EXPECT_FALSE(selects_launch_of("pt_data_pin"));
  EXPECT_TRUE(selects_launch_of("pt_autograd_0"));
  log.pop(nullptr);
  EXPECT_FALSE(selects_launch_of("pt_autograd_0"));
}

TEST(NvtxLog, CountsWhatItDropsBeforeCudaAndCutsRangesToTheWindow) {
  NvtxLog log;
  for (int i = 0; i < 100'003; ++i) log.mark({nullptr, "early"});
  EXPECT_EQ(log.take_dropped(), 3U);
  log.keep_nothing();
  log.push({nullptr, "long"});
  log.mark({nullptr, "unwanted"});
  const uint64_t opened = now_ns();
  log.keep_from(opened);
  std::vector<Range> ranges;
  log.take_ended(ranges);
  log.list_open(opened + 5, ranges);
  ASSERT_EQ(ranges.size(), 1U);
  EXPECT_TRUE(ranges[0].is_open && ranges[0].start_ns == opened && ranges[0].end_ns == opened + 5);
}

TEST(TimelineNames, AreForgottenButNeverRenumbered) {
  Names names;
  const NameId first = names.id_of("first");
  EXPECT_EQ(names.id_of("first"), first);
  for (int i = 0; i < 200; ++i) names.id_of(std::to_string(i) + std::string(100'000, 'x'));
  EXPECT_EQ(names.take_new().names.back().size(), Names::kLongestName);
  EXPECT_EQ(names.id_of("first"), 202U);
  EXPECT_TRUE(names.take_new() == (format::timeline::Definitions{202, {"first"}}));
}

TEST(Imports, CanBeRedirected) {
  const auto exits_by_replacement = [] {
    cuda::visit_loaded_objects([](const cuda::LoadedObject& object) {
      object.redirect_import("_Exit",
                             reinterpret_cast<void*>(+[](int status) { _exit(status + 1); }));
    });
    std::_Exit(4);
  };
  EXPECT_EXIT(exits_by_replacement(), testing::ExitedWithCode(5), "");
}

TEST(ApiCalls, OnlyQuestionsAreTrivial) {
  for (const char* name : {"cudaGetDevice", "cuCtxGetCurrent", "cudaStreamIsCapturing"}) {
    EXPECT_TRUE(is_trivial_call(name)) << name;
  }
  for (const char* name :
       {"cudaLaunchKernel", "cuCtxSynchronize", "cudaEventQuery", "cuMemGetInfo"}) {
    EXPECT_FALSE(is_trivial_call(name)) << name;
  }
}

// With the toolkit's CUPTI, which is not called.
class Converting : public testing::Test {
 protected:
  explicit Converting(const format::Selection& selection = {})
      : recording(folder / "", selection), selector({.selection = selection}, recording) {}

  void add(const auto& record) {
    records.add(reinterpret_cast<const CUpti_Activity&>(record), batch);
  }

  void add_kernel(uint32_t correlation, const char* name) {
    add(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                              .start = 10,
                              .end = 20,
                              .correlationId = correlation,
                              .name = name});
  }

  std::vector<std::string> kernel_names() {
    const std::vector<std::string> all = names.take_new().names;
    std::vector<std::string> found;
    found.reserve(batch.kernels.size());
    for (const auto& kernel : batch.kernels) found.push_back(all.at(kernel.name - 1));
    return found;
  }

  test::ScratchFolder folder;
  Recording recording;
  LaunchSelector selector;
  Names names;
  Graphs graphs{cuda::Cupti::for_measuring()};
  LaunchNames launch_names{cuda::Cupti::for_measuring(), graphs};
  DeviceLaunches device_launches{false};
  ActivityRecords records{{{"", "cudaMemcpy", "cudaGetDevice"}, {}},
                          {names, selector, launch_names, device_launches}};
  format::timeline::Batch batch;
};

class ConvertingChosen : public Converting {
 protected:
  ConvertingChosen() : Converting({.kernel = "scale", .launch_skip = 1}) {}
};

TEST_F(Converting, NamesAKernelAfterItsLaunchWhereCuptiHasAStaleName) {
  launch_names.on_call(
      {CallKind::kKernelLaunch,
       "cuLaunchKernel",
       {.callbackSite = CUPTI_API_ENTER, .symbolName = "reloaded", .correlationId = 2}});
  add_kernel(1, "unloaded");
  add_kernel(2, "unloaded");
  EXPECT_THAT(kernel_names(), testing::ElementsAre("unloaded", "reloaded"));
}

TEST_F(Converting, CountsTheLaunchesOfKernelsThatLaunch) {
  const Bytes cubin = test::read_image("launching.cubin");
  device_launches.add_module(cubin);
  for (const auto& [symbol, abilities] : binary::find_kernel_abilities(binary::Cubin(cubin))) {
    add_kernel(1, symbol.c_str());
    add_kernel(2, symbol.c_str());
  }
  std::vector<std::string> losses;
  for (const format::Loss& loss : device_launches.take_losses()) {
    losses.push_back(fmt::format("{} {}", loss.subject, loss.count));
  }
  EXPECT_THAT(losses, testing::UnorderedElementsAre("kernels_directly 2", "kernels_in_a_callee 2",
                                                    "graphs_directly 2"));
  EXPECT_THAT(device_launches.take_losses(), testing::IsEmpty());
}

TEST_F(Converting, KeepsTheMemoryThatWasAllocatedBeforeRecordingStarted) {
  const auto note = [&](uint64_t time_ns, uint64_t address,
                        CUpti_ActivityMemoryOperationType what) {
    add(CUpti_ActivityMemory3{.kind = CUPTI_ACTIVITY_KIND_MEMORY2,
                              .memoryOperationType = what,
                              .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                              .address = address,
                              .bytes = 100 * address,
                              .timestamp = time_ns});
  };
  note(1, 1, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
  note(3, 2, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
  note(2, 2, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
  EXPECT_THAT(batch.allocations, testing::IsEmpty());
  records.note_window_edge(10, batch);
  note(11, 3, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
  const auto with_bytes = [](uint64_t bytes) {
    return testing::Field(&format::timeline::Allocation::bytes, bytes);
  };
  EXPECT_THAT(batch.allocations, testing::ElementsAre(with_bytes(100), with_bytes(300)));
}

TEST_F(Converting, LeavesOutTrivialCallsWhereCuptiCannot) {
  add(CUpti_ActivityAPI{.kind = CUPTI_ACTIVITY_KIND_RUNTIME, .cbid = 2, .start = 1, .end = 2});
  EXPECT_THAT(batch.calls, testing::IsEmpty());
}

TEST_F(ConvertingChosen, RecordsAreChosenConvertedOrCountedAsLost) {
  uint32_t correlation = 0;
  for (const auto& [name, end] :
       {std::pair{"scale", 20U}, {"other", 20U}, {"scale", 30U}, {"scale", 0U}}) {
    add(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                              .start = 10,
                              .end = end,
                              .gridY = 4,
                              .correlationId = ++correlation,
                              .name = name});
  }
  add(CUpti_ActivityAPI{.kind = CUPTI_ACTIVITY_KIND_RUNTIME, .cbid = 1, .start = 1, .end = 2});
  add(CUpti_ActivityMemcpy5{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                            .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_ATOH,
                            .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_ARRAY,
                            .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                            .start = 3,
                            .end = 4});
  ASSERT_EQ(batch.kernels.size(), 1U);
  EXPECT_EQ(batch.kernels[0].correlation, 3U);
  EXPECT_THAT(batch.kernels[0].grid, testing::ElementsAre(0, 4, 0));
  EXPECT_THAT(records.take_untimed(), testing::ElementsAre(testing::Pair("kernels", 1)));
  EXPECT_EQ(names.take_new().names.at(batch.calls.at(0).name - 1), "cudaMemcpy");
  EXPECT_EQ(batch.copies.at(0).direction, format::timeline::Direction::kDeviceToHost);
  EXPECT_EQ(batch.copies.at(0).to, format::timeline::Memory::kPageable);
}

}  // namespace
}  // namespace warpglass::collect::timeline
