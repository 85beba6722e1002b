// The model and its totals, on programs whose every time is known.
#include <gmock/gmock.h>

#include <fstream>
#include <numeric>
#include <random>

#include "analysis/timeline/program.h"
#include "analysis/wording.h"

namespace warpglass::test {
namespace {

using records::Direction;
using records::Memory;
using testing::HasSubstr;
using RangeKind = records::Range::Kind;

TEST(Model, LinksWorkToItsCallAndThread) {
  Program program;
  program.launch("_Z4stepPfi", 50 * kUs);
  program.thread = 101;
  program.stream = 9;
  program.launch_graph(3, {"a", "b"}, 10 * kUs);
  program.launch_graph(3, {"a", "b"}, 20 * kUs);
  program.launch("orphan", kUs);
  program.batch.calls.pop_back();
  const auto report = open_report(Recorded(program).path());
  EXPECT_EQ(rows_of(*report, "launches",
                    {"kernel", "start_ns", "duration_ns", "launch", "threads", "stream", "thread",
                     "call_start_ns", "graph", "node", "source"}),
            "step(float*, int)|5000|50000|1|1024|7|100|0|||timeline\n"
            "a|8000|10000|2|32|9|101|3000|3|1|timeline\n"
            "b|19000|10000|3|32|9|101|3000|3|2|timeline\n"
            "a|30000|20000|4|32|9|101|6000|3|1|timeline\n"
            "b|51000|20000|5|32|9|101|6000|3|2|timeline\n"
            "orphan|72000|1000|6|1024|9|||||timeline\n");
  EXPECT_EQ(rows_of(*report, "graphs", {"graph", "launches", "nodes", "gpu_ns"}), "3|2|2|60000\n");
  EXPECT_EQ(rows_of(*report, "graph_nodes", {"node", "name", "min_ns", "max_ns"}),
            "1|a|10000|20000\n2|b|10000|20000\n");
  EXPECT_EQ(rows_of(*report, "gpus", {"start_ns", "end_ns", "busy_ns"}), "5000|73000|67000\n");
}

TEST(Model, ProjectsRangesOntoTheWorkThatTheyLaunched) {
  Program program;
  program.push("epoch", RangeKind::kStarted, "app");
  program.push("step");
  program.push("cublasSgemm", RangeKind::kLibrary, "cuBLAS");
  program.launch("gemm", 400 * kUs);
  program.pop();
  program.launch_graph(1, {"a", "b"}, 30 * kUs);
  program.thread = 101;
  program.launch("backward", 7 * kUs);
  program.pop();
  program.pop();
  program.launch("outside", 1000 * kUs);
  const auto report = open_report(Recorded(program).path());
  EXPECT_EQ(rows_of(*report, "nvtx_ranges",
                    {"name", "domain", "total_ns", "launches", "gpu_ns", "other_threads_gpu_ns"}),
            "epoch|app|9000|4|467000|0\nstep||9000|3|460000|7000\n");
  EXPECT_EQ(rows_of(*report, "library_calls", {"name", "library", "total_ns", "gpu_ns"}),
            "cublasSgemm|cuBLAS|3000|400000\n");
  const auto& model = profile::timeline::timeline_of(report->profile);
  std::map<std::string, std::array<uint64_t, 3>> projected;
  for (const auto& range : model.processes[0].tracks.back().intervals) {
    const std::string& name = model.names[model.processes[0].at(range.link).name];
    projected[name] = {range.start_ns, range.end_ns, range.row};
  }
  EXPECT_EQ(projected, (decltype(projected){{"epoch", {5000, 475000, 0}},
                                            {"step", {5000, 467000, 1}},
                                            {"cublasSgemm", {5000, 405000, 2}}}));
}

TEST(Model, GivesAutogradsWorkToTheRangesOfTheThreadThatItServes) {
  Program program;
  program.definitions.threads = {{101, "pt_autograd_0"}};
  for (int i = 0; i < 3; ++i) program.launch("forward", 10 * kUs);
  program.thread = 102;
  program.push("load data");
  program.thread = 100;
  program.push("backward");
  program.launch("ones", kUs);
  program.thread = 101;
  program.launch("gradient", 500 * kUs);
  program.pop();
  program.pop();
  EXPECT_EQ(rows_of(*open_report(Recorded(program).path()), "nvtx_ranges",
                    {"name", "launches", "gpu_ns", "other_threads_gpu_ns"}),
            "backward|2|501000|0\nload data|0|0|0\n");
}

TEST(Model, GivesThePeakOfMemoryOnlyIfEarlierAllocationsAreKnown) {
  Program program;
  program.window.cut_at_start = true;
  for (const auto& [before_ms, frees, address] :
       {std::tuple(3U, false, 1U), {2, false, 2}, {1, true, 2}}) {
    program.batch.allocations.push_back(
        {program.now_ns - before_ms * kMs, 0, frees, Memory::kDevice, 0, 0, address, 500});
  }
  program.launch("k", kMs);
  const auto peak = [&] {
    return rows_of(*open_report(Recorded(program).path()), "processes", {"peak_device_bytes"});
  };
  EXPECT_EQ(peak(), "\n");
  program.window.follows_allocations = true;
  EXPECT_EQ(peak(), "500\n");
}

TEST(Model, KeepsMemoryOnAGpuWithoutAContext) {
  Program program;
  program.batch.allocations.push_back(
      {program.now_ns, program.call("cuMemCreate"), false, Memory::kDevice, 5, 0, 1, 500});
  program.batch.paging.push_back(
      {.start_ns = program.now_ns, .end_ns = program.now_ns + kUs, .gpu = 5, .bytes = 4096});
  program.launch("k", kMs);
  const auto report = open_report(Recorded(program).path());
  EXPECT_EQ(rows_of(*report, "losses", {"text"}), "");
  EXPECT_EQ(rows_of(*report, "memory_peaks", {"gpu", "allocated_bytes"}), "|500\n");
  EXPECT_EQ(rows_of(*report, "unified_memory", {"bytes"}), "4096\n");
}

TEST(Model, SumsCopiesCallsAndMemory) {
  Program program;
  const auto allocate = [&](uint64_t address, uint64_t bytes, bool frees) {
    program.batch.allocations.push_back(
        {program.now_ns, program.call("cudaMalloc"), frees, Memory::kDevice, 0, 0, address, bytes});
  };
  allocate(1, 500, false);
  allocate(2, 300, false);
  allocate(1, 0, true);
  allocate(3, 400, false);
  program.batch.calls.back().result = 2;
  program.copy(Direction::kHostToDevice, Memory::kPinned, 1'000'000);
  program.copy(Direction::kHostToDevice, Memory::kPinned, 2'000'000);
  program.copy(Direction::kDeviceToHost, Memory::kPageable, 10'000);
  const auto report = open_report(Recorded(program).path());
  EXPECT_EQ(rows_of(*report, "copies", {"name", "memory", "count", "total_ns", "bytes"}),
            "Copy host to device|pinned to device|2|302000|3000000\n"
            "Copy device to host|device to pageable|1|2000|10000\n");
  EXPECT_THAT(rows_of(*report, "api_calls", {"name", "calls", "total_ns", "failures"}),
              HasSubstr("cudaMalloc|4|12000|1\ncudaMemcpyAsync|2|6000|0\n"));
  EXPECT_EQ(rows_of(*report, "processes", {"calls", "peak_device_bytes"}), "7|800\n");
}

TEST(Model, AgreesWithPlainCountsOnRandomPrograms) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    Program program = random_program(random);
    const auto report = open_report(Recorded(program).path());
    const auto& summary = report->part<analysis::TimelineSummary>();
    std::map<uint32_t, uint64_t> by_name;
    std::vector<bool> busy_us(1'000'000);
    for (const records::Kernel& kernel : program.batch.kernels) {
      by_name[kernel.name] += kernel.end_ns - kernel.start_ns;
      for (uint64_t ns = kernel.start_ns; ns < kernel.end_ns; ns += kUs) {
        busy_us.at((ns - Program::kBootNs) / kUs) = true;
      }
    }
    ASSERT_EQ(summary.totals.kernels.size(), by_name.size());
    for (const auto& kernel : summary.totals.kernels) {
      EXPECT_EQ(kernel.times.total_ns, by_name[program.name(summary.model.names[kernel.name])]);
    }
    const auto& use = summary.uses.all;
    EXPECT_EQ(use.busy_ns, std::ranges::count(busy_us, true) * kUs) << seed;
    EXPECT_EQ(std::accumulate(use.idle_ns.begin(), use.idle_ns.end(), use.busy_ns),
              use.span.duration_ns());

    std::map<uint32_t, uint64_t> by_range;
    for (const records::Range& range : program.batch.ranges) {
      for (const records::Kernel& kernel : program.batch.kernels) {
        const records::Call& call = program.batch.calls[kernel.correlation - 1];
        const bool is_own = call.thread == range.thread || range.kind == RangeKind::kStarted;
        if (is_own && range.start_ns <= call.start_ns && call.start_ns < range.end_ns) {
          by_range[range.name] += kernel.end_ns - kernel.start_ns;
        }
      }
    }
    ASSERT_EQ(summary.totals.ranges.size(), program.batch.ranges.size());
    for (const auto& range : summary.totals.ranges) {
      EXPECT_EQ(range.load.gpu_ns, by_range[program.name(summary.model.names[range.name])]) << seed;
    }
  }
}

TEST(Model, FindsIntervalsByTimeAndGivesThemRows) {
  std::mt19937 random(1);
  profile::timeline::Track track;
  for (int i = 0; i < 2000; ++i) {
    const uint64_t start_ns = random() % 100'000;
    track.intervals.push_back({start_ns, start_ns + random() % (i % 400 == 0 ? 50'000 : 100)});
  }
  track.arrange();
  std::vector<uint64_t> row_ends_ns(track.rows);
  for (const auto& interval : track.intervals) {
    ASSERT_GE(interval.start_ns, std::exchange(row_ends_ns.at(interval.row), interval.end_ns));
  }
  for (int i = 0; i < 100; ++i) {
    const uint64_t from_ns = random() % 120'000;
    const uint64_t to_ns = from_ns + random() % 500;
    std::vector<const void*> expected;
    std::vector<const void*> found;
    for (const auto& each : track.intervals) {
      if (each.start_ns <= to_ns && each.end_ns >= from_ns) expected.push_back(&each);
    }
    track.visit(from_ns, to_ns, [&](const auto& each) { found.push_back(&each); });
    ASSERT_EQ(found, expected);
  }
}

std::vector<Program> job_of(const std::vector<uint64_t>& kernel_ms) {
  std::vector<Program> ranks(kernel_ms.size());
  for (uint32_t rank = 0; rank < ranks.size(); ++rank) {
    ranks[rank].be_rank(rank, ranks.size());
    for (int i = 0; i < 2; ++i) ranks[rank].launch("solve", kernel_ms[rank] * kMs);
    ranks[rank].sync();
  }
  return ranks;
}

TEST(Ranks, GiveEachKernelItsSpreadAndSlowestRank) {
  std::vector<Program> ranks = job_of({10, 11, 30, 9});
  ranks[1].launch("report", kUs);
  ranks.push_back(ranks[3]);  // a child of rank 3
  ranks.back().process.pid = 5;
  const Recorded recorded(ranks);
  const auto report = open_report(recorded.path());
  EXPECT_EQ(rows_of(*report, "kernel_times",
                    {"kernel", "launches", "ranks", "rank_min_ns", "rank_mean_ns", "rank_max_ns",
                     "slowest_rank"}),
            "solve|10|4|20000000|34500000|60000000|2\nreport|1|1|1000|1000|1000|1\n");
  EXPECT_EQ(rows_of(*report, "gpus", {"uuid", "processes"}),
            "GPU-3|2\nGPU-2|1\nGPU-1|1\nGPU-0|1\n");
  EXPECT_THAT(
      unwrapped(recorded.run("report").out),
      testing::AllOf(HasSubstr("by 4 ranks"), HasSubstr("20.0 ms 34.5 ms 60.0 ms 2 4 solve"),
                     HasSubstr("The kernels of rank 2 on node take 60.0 ms")));
}

TEST(Ranks, OfOtherHostsAreAlignedByTheirWallClocks) {
  std::vector<Program> ranks = job_of({10, 10, 10, 10});
  ranks[0].window.realtime_offset_ns += 40 * kUs;  // slewed, but on the same host
  ranks[2].process.host = "near";
  ranks[2].window.realtime_offset_ns += 3 * kMs;
  ranks[3].process.host = "an hour late";
  ranks[3].window.realtime_offset_ns -= 3'600'000 * kMs;
  const auto report = open_report(Recorded(ranks).path());
  EXPECT_EQ(rows_of(*report, "launches", {"rank", "start_ns"}),
            "0|5000\n0|10006000\n1|5000\n1|10006000\n2|3005000\n2|13006000\n3|5000\n3|10006000\n");
  EXPECT_THAT(report->method(),
              testing::Contains(HasSubstr("an hour late did not run at the same")));
  EXPECT_EQ(rows_of(*report, "findings", {"kind"}), "");
}

TEST(Ranks, ThatAreMissingOrCutShowAtTheTop) {
  std::vector<Program> ranks = job_of({1, 1, 1});
  ranks.erase(ranks.begin() + 1);
  ranks[1].ended = false;
  for (Program& rank : ranks) {
    rank.losses.push_back({format::Loss::Kind::kRecordsDropped, "NVTX ranges", "no room", 20});
  }
  const Recorded recorded(ranks);
  std::ofstream(recorded.path() + "/empty.wgc").flush();
  const std::string text = unwrapped(recorded.run("report").out);
  EXPECT_THAT(text, testing::Not(testing::AnyOf(HasSubstr("traced"), HasSubstr("run of its own"))));
  EXPECT_THAT(
      text.substr(0, text.find("Kernels:")),
      testing::AllOf(HasSubstr("The job had 3 ranks, and this profile holds 2. Rank 1 "),
                     HasSubstr("this profile is incomplete"), HasSubstr("898.wgc has no end"),
                     HasSubstr("40 NVTX ranges were dropped: no room.")));
}

TEST(KernelLabels, TellGeneratedKernelsApartAndKeepAMembersName) {
  const auto cudnn = [](const std::string& pass) {
    return "cudnn_generated_fort_native_sdpa_sm90_flash_" + pass +
           "_wgmma_f16_knob_7_64x128x64_4x1x1_kernel0_0";
  };
  const std::string forward = cudnn("fprop");
  const std::string backward = cudnn("bprop");
  EXPECT_THAT(
      analysis::short_names({forward, backward, forward}, 31),
      testing::ElementsAre("cudnn_generated_fort...fprop...", "cudnn_generated_fort...bprop...",
                           "cudnn_generated_fort...fprop..."));
  EXPECT_EQ(
      analysis::short_name(
          "void cutlass::device_kernel<flash::FlashAttnBwdSm90<flash::Mainloop<128, 64> > >(int)",
          40),
      "device_kernel<FlashAttnBwdSm90, ...>");
  EXPECT_EQ(
      analysis::short_name("Queue<LongNameOfAnElement, LongNameOfAnAllocator>::push(int)", 30),
      "Queue<...>::push");
  const std::string file = "flash_forward_kernel_softmax_blocking.cuh";
  EXPECT_EQ(analysis::source_text({"/src/" + file, 49}), file + ":49");
}

TEST(KernelLabels, KeepWhatTellsKernelsApart) {
  const auto elementwise = [](const std::string& functor) {
    return "void at::native::vectorized_elementwise_kernel<4, at::native::" + functor +
           ", std::array<char*, 3ul> >(int, " + std::string(4000, 'x') + ")";
  };
  const std::vector<std::string> names{
      elementwise("CUDAFunctor_add<float>"), elementwise("CUDAFunctor_add<float, 2>"),
      elementwise("GeluKernel(at::TensorIteratorBase&)::{lambda()#"
                  "1}::operator()() const::{lambda(float)#1}"),
      "ns::step<float>(int)",
      "_ZN7cutlass6KernelINS_4conv6kernel12ImplicitGemmILi128ENS12_" + std::string(2000, 'E')};
  const std::vector<std::string_view> views(names.begin(), names.end());
  EXPECT_THAT(analysis::KernelLabels(views).labels(views, 55),
              testing::ElementsAre("vectorized_elementwise_kernel<CUDAFunctor_add, ...>",
                                   "vectorized_elementwise_kernel<CUDAFunctor_add, ...> #2",
                                   "vectorized_elementwise_kernel<GeluKernel, float, ...>",
                                   "ns::step<float>", "Kernel<ImplicitGemm, ...>"));
  EXPECT_THAT(analysis::short_names({"sm80_xmma_gemm_f32_tile32_stage3_execute_kernel",
                                     "sm80_xmma_gemm_f32_tile64_stage3_execute_kernel"},
                                    27),
              testing::ElementsAre("sm80_xmma_gemm...tile32...", "sm80_xmma_gemm...tile64..."));
  EXPECT_THAT(analysis::short_names({"sm80_gemm_tile32_execute_kernel__5xxxxx_cublas",
                                     "sm80_gemm_tile64_execute_kernel_5xxxxx_cublas"},
                                    25),
              testing::Each(testing::Not(testing::HasSubstr("......"))));
}

}  // namespace
}  // namespace warpglass::test
