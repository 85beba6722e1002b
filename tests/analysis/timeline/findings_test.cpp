// Each fault has a program that shows it, and a twin that is cured and must get no finding.
#include <gmock/gmock.h>

#include "analysis/timeline/program.h"

namespace warpglass::test {
namespace {

using records::Direction;
using records::Memory;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// Fails unless there is at most one.
std::string finding_of(const std::vector<Program>& programs) {
  const auto report = open_report(Recorded(programs).path());
  std::string text = rows_of(*report, "findings", {"kind", "text"});
  EXPECT_LE(report->findings().size(), 1) << text;
  return text;
}

std::string finding_of_loop(int steps, const std::function<void(Program&)>& step) {
  Program program;
  for (int i = 0; i < steps; ++i) step(program);
  program.sync();
  return finding_of({program});
}

TEST(Findings, IdleGapsSayWhatTheHostWasDoing) {
  const auto train = [](bool overlaps) {
    return finding_of_loop(20, [overlaps](Program& program) {
      program.push("step");
      program.launch("train", 10 * kMs);
      if (!overlaps) program.sync();
      program.push("load batch");
      program.compute(5 * kMs);
      program.pop();
      program.pop();
    });
  };
  EXPECT_THAT(train(false), AllOf(StartsWith("idle_gaps|"),
                                  HasSubstr("32% of the time (95.1 ms), in 19 idle gaps"),
                                  HasSubstr("outside CUDA, in the range \"load batch\""),
                                  HasSubstr("first waited in cudaDeviceSynchronize")));
  EXPECT_EQ(train(true), "");
  EXPECT_THAT(finding_of_loop(20,
                              [](Program& program) {
                                program.call("cudaMalloc", 2 * kMs);
                                program.launch("train", kMs);
                              }),
              AllOf(HasSubstr("The host is in cudaMalloc."), HasSubstr("allocating once")));
}

TEST(Findings, OneGapBetweenTwoKernelsIsFoundAndLocated) {
  Program program;
  program.launch("first", 10 * kMs);
  program.compute(100 * kMs);
  program.batch.overheads.push_back({program.now_ns - kMs, program.now_ns,
                                     records::Overhead::Kind::kFunctionLoading, program.thread});
  program.launch("second", 10 * kMs);
  const auto report = open_report(Recorded(program).path());
  EXPECT_EQ(rows_of(*report, "findings", {"kind", "process", "start_ns", "end_ns"}),
            "idle_gaps|0|10005000|100008000\n");
}

TEST(Findings, StartUpIsNoIdleGap) {
  Program program;
  program.compute(900 * kMs);
  program.copy(Direction::kHostToDevice, Memory::kPageable, 100'000'000);  // the weights
  program.compute(300 * kMs);
  program.launch("fill", kUs);
  program.compute(800 * kMs);  // an import
  for (int step = 0; step < 40; ++step) program.launch("gemm", kMs);
  program.sync();
  program.call("cudaGraphInstantiate", 50 * kMs);
  for (int step = 0; step < 20; ++step) program.launch_graph(1, {"gemm", "relu"}, kMs);
  program.sync();
  program.compute(200 * kMs);
  program.copy(Direction::kDeviceToHost, Memory::kPageable, 1000);
  EXPECT_EQ(finding_of({program}), "");
  EXPECT_THAT(unwrapped(Recorded(program).run("report").out),
              HasSubstr("busy for 6.2% of the 1.44 s from its first work to its last, or 99.9% "
                        "without the gaps of start-up"));
}

TEST(Findings, APauseWithARangeOfItsOwnIsNoStartUp) {
  Program program;
  program.launch("first", kUs);
  program.push("read input");
  program.compute(60 * kMs);
  program.pop();
  for (int step = 0; step < 40; ++step) program.launch("second", kMs);
  EXPECT_THAT(finding_of({program}), HasSubstr("in the range \"read input\""));
  program.process.selection.exclude = "third";
  EXPECT_EQ(finding_of({program}), "");
}

TEST(Findings, LoadingAModuleInEachStepIsNoStartUp) {
  EXPECT_THAT(finding_of_loop(20,
                              [](Program& program) {
                                program.call("cuModuleLoadData", 5 * kMs);
                                program.launch("k", kMs);
                              }),
              HasSubstr("in cuModuleLoadData. Try doing that once"));
}

TEST(Findings, WorkThatWasLaunchedInTimeIsNotTheHostsFault) {
  Program program;
  program.launch("k", kMs);
  program.compute(kMs);
  program.launch("k", kMs);
  program.batch.kernels[1].start_ns += 50 * kMs;
  program.batch.kernels[1].end_ns += 50 * kMs;
  const auto report = open_report(Recorded(program).path());
  EXPECT_THAT(report->findings(), testing::IsEmpty());
  EXPECT_THAT(report->method(),
              testing::ElementsAre(HasSubstr("had been launched and did not start")));
}

TEST(Findings, TheRecordingsOwnGapsAreNotTheProgramsFault) {
  Program program;
  program.launch("k", kMs);
  program.compute(41 * kMs);
  program.batch.overheads.push_back({program.now_ns - 40 * kMs, program.now_ns,
                                     records::Overhead::Kind::kRecording, program.thread});
  program.launch("k", kMs);
  program.sync();
  program.earlier_windows = {program.window};
  program.earlier_windows[0].end_ns = program.now_ns;
  program.compute(500 * kMs);
  program.window.start_ns = program.now_ns;
  program.launch("k", kMs);
  EXPECT_EQ(finding_of({program}), "");
}

TEST(Findings, AGapThatTheRecordingLengthensKeepsItsOwnPart) {
  Program program;
  program.launch("k", kMs);
  program.compute(51 * kMs);
  program.batch.overheads.push_back({program.now_ns - 40 * kMs, program.now_ns,
                                     records::Overhead::Kind::kRecording, program.thread});
  program.launch("k", kMs);
  EXPECT_THAT(finding_of({program}), HasSubstr("it takes 10.0 ms"));
}

TEST(Findings, AGpuThatAnotherProcessKeepsBusyIsNotIdle) {
  std::vector<Program> both(2);
  both[1].process.pid = 200;
  both[1].compute(10 * kMs);
  for (Program& program : both) {
    for (int step = 0; step < 20; ++step) {
      program.launch("k", 10 * kMs);
      program.compute(20 * kMs);
    }
  }
  EXPECT_THAT(finding_of({both[0]}), StartsWith("idle_gaps|"));
  EXPECT_EQ(finding_of(both), "");
}

TEST(Findings, TinyKernelsAreLaunchBound) {
  const auto launch = [](uint64_t ns) {
    return finding_of_loop(1000, [ns](Program& program) {
      program.compute(5 * kUs);
      program.launch("tiny", ns);
    });
  };
  EXPECT_THAT(launch(2 * kUs), AllOf(StartsWith("launch_bound|"), HasSubstr("75% of the time"),
                                     HasSubstr("busy for 2.00 us each, with 6.00 us between them"),
                                     HasSubstr("CUDA graph")));
  EXPECT_EQ(launch(20 * kUs), "");
  EXPECT_EQ(finding_of_loop(30,
                            [](Program& program) {
                              program.launch_graph(1, std::vector<std::string>(100, "tiny"), kUs);
                            }),
            "");
}

TEST(Findings, AQuickerKernelIsSaidToGainLittleWhereTheHostNeverWaitsForTheGpu) {
  const auto advice = [](uint64_t waiting_ns) {
    Program program;
    for (int launch = 0; launch < 3000; ++launch) {
      program.launch("k", 2 * kUs);
      program.compute(5 * kUs);
    }
    program.call("cudaDeviceSynchronize", waiting_ns);
    const Recorded recorded(program);
    std::filesystem::copy(PROJECT_FOLDER "/examples/recordings/transport.wgp", recorded.path());
    return rows_of(*open_report(recorded.path()), "advice", {"text"});
  };
  EXPECT_THAT(advice(10 * kUs), HasSubstr("waits for the GPU for only 10.0 us"));
  EXPECT_THAT(advice(kMs), testing::Not(HasSubstr("may gain little")));
}

TEST(Findings, SyncsCountOnlyWhereTheyCost) {
  const auto synced = [](uint64_t ns) {
    return finding_of_loop(300, [ns](Program& program) {
      program.launch("k", ns);
      program.sync();
    });
  };
  EXPECT_THAT(synced(20 * kUs), AllOf(StartsWith("needless_syncs|"), HasSubstr("try removing them"),
                                      HasSubstr("cudaDeviceSynchronize waited for it 299 times")));
  EXPECT_EQ(synced(kMs), "");
  EXPECT_THAT(finding_of_loop(300,
                              [](Program& program) {
                                program.launch("k", 20 * kUs);
                                program.copy(Direction::kDeviceToHost, Memory::kPageable, 4);
                              }),
              AllOf(HasSubstr("cudaMemcpy waited"), HasSubstr("leaving results on the GPU")));
}

TEST(Findings, PageableCopiesAreFound) {
  const auto copying = [](Memory memory, int steps) {
    return finding_of_loop(steps, [memory](Program& program) {
      program.copy(Direction::kHostToDevice, memory, 20'000'000);
      program.launch("k", 2 * kMs);
    });
  };
  EXPECT_THAT(
      copying(Memory::kPageable, 10),
      AllOf(StartsWith("pageable_copies|"), HasSubstr("10 copies of 200 MB in all, at 10.0 GB/s")));
  EXPECT_THAT(copying(Memory::kPageable, 1), StartsWith("pageable_copies|"));
  EXPECT_EQ(copying(Memory::kPinned, 10), "");
}

TEST(Findings, PageFaultStormsNameTheirKernel) {
  using Paging = records::Paging;
  const auto touching = [](bool prefetches) {
    Program program;
    program.launch("touch", 20 * kMs);
    program.launch("reuse", 5 * kMs);
    for (uint64_t i = 0; i < 150; ++i) {
      const uint64_t ns = Program::kBootNs + (i + 1) * 100 * kUs;
      const auto cause = prefetches ? Paging::Cause::kUser : Paging::Cause::kFault;
      program.batch.paging.push_back(
          {ns, ns + 50 * kUs, Paging::Kind::kToDevice, cause, 0, 0, 1'000'000});
      if (prefetches) continue;
      program.batch.paging.push_back({ns, ns + 80 * kUs, Paging::Kind::kGpuFaults, {}, 0, 0, 0, 4});
    }
    return finding_of({program});
  };
  EXPECT_THAT(touching(false), AllOf(StartsWith("page_faults|"), HasSubstr("600 faults on the GPU"),
                                     HasSubstr("moved 150 MB to the GPU"),
                                     HasSubstr("in touch: faults are served during 12.0 ms")));
  EXPECT_EQ(touching(true), "");
}

}  // namespace
}  // namespace warpglass::test
