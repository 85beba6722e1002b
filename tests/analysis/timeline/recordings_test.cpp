// Timelines that were recorded on an H100.
#include <gmock/gmock.h>

#include <set>

#include "analysis/timeline/program.h"
#include "base/names.h"

namespace warpglass::test {
namespace {

const std::string kTimelineExample = PROJECT_FOLDER "/examples/recordings/timeline.wgp";
const std::string kRanksExample = PROJECT_FOLDER "/examples/recordings/transport-ranks.wgp";

// Counts and times by name, straight from the files' records.
struct PlainTotals {
  explicit PlainTotals(const std::string& path) {
    for (const auto& file : format::list_chunk_files(path)) {
      std::map<uint32_t, std::string> names;
      records::Batch batch;
      format::ChunkReader reader(file);
      while (const auto header = reader.next()) {
        if (header->type == format::ChunkType::kTimelineDefinitions) {
          records::Definitions definitions = records::decode_definitions(reader.payload());
          for (const std::string& name : definitions.names) names[definitions.first_name++] = name;
        }
        if (header->type != format::ChunkType::kTimelineBatch) continue;
        records::decode_batch(reader.payload(), batch);
        for (const auto& kernel : batch.kernels)
          add(kernels[demangle(names.at(kernel.name))], kernel);
        for (const auto& call : batch.calls) add(calls[names.at(call.name)], call);
      }
    }
  }

  using Sum = std::pair<uint64_t, uint64_t>;
  std::map<std::string, Sum> kernels, calls;

 private:
  static void add(Sum& sum, const auto& record) {
    ++sum.first;
    sum.second += record.end_ns - record.start_ns;
  }
};

TEST(RealTimelines, HaveTheTotalsOfTheirRecordsAndACallForEachKernel) {
  for (const std::string& path : {kTimelineExample, kRanksExample}) {
    const auto report = open_report(path);
    const auto& summary = report->part<analysis::TimelineSummary>();
    const auto by_name = [&](const auto& totals) {
      std::map<std::string, PlainTotals::Sum> sums;
      for (const auto& each : totals) {
        sums[summary.model.names[each.name]] = {each.times.count, each.times.total_ns};
      }
      return sums;
    };
    const PlainTotals expected(path);
    ASSERT_FALSE(expected.kernels.empty());
    EXPECT_EQ(by_name(summary.totals.kernels), expected.kernels);
    EXPECT_EQ(by_name(summary.totals.calls), expected.calls);
    EXPECT_TRUE(analysis::is_complete(report->losses()));
    const auto& model = profile::timeline::timeline_of(report->profile);
    model.visit_launches([&](const profile::timeline::Launch& launch) {
      ASSERT_NE(launch.call, nullptr);
      EXPECT_THAT(model.names[launch.call->name], testing::HasSubstr("Launch"));
    });
  }
}

TEST(RealTimelines, EachFaultOfTheExampleIsFoundInItsRange) {
  const auto report = open_report(kTimelineExample);
  const auto& model = profile::timeline::timeline_of(report->profile);
  std::set<std::string> found;
  for (const analysis::Finding& finding : report->findings()) {
    const uint64_t middle_ns = (finding.moment->start_ns + finding.moment->end_ns) / 2;
    for (const auto& track : model.processes[0].tracks) {
      if (track.kind != profile::timeline::TrackKind::kRanges) continue;
      track.visit(middle_ns, middle_ns, [&](const auto& range) {
        found.insert(std::string(finding.kind) + " in " + model.names[range.name]);
      });
    }
  }
  EXPECT_THAT(found, testing::IsSupersetOf(
                         {"idle_gaps in read input", "launch_bound in tiny launches",
                          "needless_syncs in needless syncs", "page_faults in managed memory",
                          "pageable_copies in pageable copies"}));
}

TEST(RealTimelines, TheExamplesSleepIsTheHostsGapAlsoWithHostSamples) {
  const auto report = open_report(PROJECT_FOLDER "/examples/recordings/timeline-cpu.wgp");
  EXPECT_THAT(rows_of(*report, "idle_gaps", {"cause", "range"}),
              testing::HasSubstr("host|read input"));
  EXPECT_THAT(rows_of(*report, "findings", {"text"}),
              testing::AllOf(testing::HasSubstr("leave_gpu_idle"),
                             testing::Not(testing::HasSubstr("Warpglass"))));
}

// PyTorch on an H200 replays a graph of 376 kernels 101 times, and waits for each. Unrecorded, a
// replay takes 478 us, of which the GPU is idle for 15.
TEST(RealTimelines, TheCostOfRecordingAGraphIsNotTheHosts) {
  for (const auto& [name, added_ns] :
       {std::pair("graph-nodes", 535 * kUs), {"graph-whole", 73 * kUs}}) {
    SCOPED_TRACE(name);
    const auto report =
        open_report(fmt::format("{}/tests/analysis/timeline/pytorch/{}.wgp", PROJECT_FOLDER, name));
    EXPECT_EQ(rows_of(*report, "findings", {"text"}), "");
    EXPECT_EQ(rows_of(*report, "graphs", {"launches"}), "101\n");
    EXPECT_EQ(rows_of(*report, "gpus", {"host_idle_ns"}), "0\n");
    EXPECT_NEAR(std::stod(rows_of(*report, "gpus", {"recording_idle_ns"})) / 101, added_ns,
                25 * kUs);
  }
}

// Three backward passes of an embedding and a linear layer, each in a range.
TEST(RealTimelines, ARangeOwnsItsBackwardPass) {
  const auto report = open_report(PROJECT_FOLDER "/tests/analysis/timeline/pytorch/backward.wgp");
  uint64_t autograd_ns = 0;
  const auto& model = profile::timeline::timeline_of(report->profile);
  const auto& process = model.processes.at(0);
  model.visit_launches([&](const profile::timeline::Launch& launch) {
    const auto thread = process.thread_names.find(launch.thread);
    if (thread != process.thread_names.end() && thread->second.starts_with("pt_autograd")) {
      autograd_ns += launch.kernel.duration_ns();
    }
  });
  ASSERT_GT(autograd_ns, 30 * kMs);
  const std::string ranges = rows_of(*report, "nvtx_ranges", {"gpu_ns", "name"});
  EXPECT_THAT(ranges, testing::ContainsRegex("^[0-9]+.backward\n"));
  EXPECT_NEAR(std::stod(ranges), autograd_ns, 0.01 * autograd_ns) << "the rest is memsets";
}

// tests/gpu/programs/blas_products makes seven products, and launches nothing itself.
TEST(RealTimelines, GiveEachKernelOfCublasToItsCall) {
  const std::string path = PROJECT_FOLDER "/tests/analysis/timeline/cublas.wgp";
  uint64_t launches = 0;
  for (const auto& [name, sum] : PlainTotals(path).kernels) launches += sum.first;
  EXPECT_EQ(rows_of(*open_report(path), "library_calls", {"name", "library", "calls", "launches"}),
            fmt::format("cublasGemmEx|cuBLAS|7|{}\ncublasCreate_v2|cuBLAS|1|0\n", launches));
}

TEST(RealTimelines, RanksThatDoTheSameGetNoFinding) {
  const auto report = open_report(kRanksExample);
  EXPECT_EQ(rows_of(*report, "processes", {"rank"}), "0\n1\n2\n3\n");
  EXPECT_EQ(rows_of(*report, "gpus", {"processes"}), "4\n");
  EXPECT_EQ(rows_of(*report, "findings", {"text"}), "");
}

std::string recorded_rows(const std::string& name, std::string_view table,
                          const std::vector<std::string_view>& columns) {
  return rows_of(*open_report(PROJECT_FOLDER "/tests/analysis/timeline/" + name + ".wgp"), table,
                 columns);
}

// tests/gpu/timeline/job.cpp, with four ranks on one GPU.
TEST(RealTimelines, HaveAJobsPlantedFaultAsTheirOnlyAdvice) {
  EXPECT_THAT(recorded_rows("slow-rank", "advice", {"kind", "text"}),
              testing::MatchesRegex("slow_rank\\|The kernels of rank 2 [^\n]*\n"));
  EXPECT_THAT(recorded_rows("exposed-exchange", "advice", {"kind", "text"}),
              testing::MatchesRegex("exposed_communication\\|[^\n]* in MPI_Sendrecv[^\n]*\n"));
}

// Two ranks of PyTorch pass 2^18 floats in each of ten steps, and rank 1 has more to multiply.
TEST(RealTimelines, HaveNcclsSizesAndTheRankThatComesLast) {
  EXPECT_EQ(recorded_rows("nccl", "collectives", {"name", "calls", "bytes", "awaited_rank"}),
            "ncclAllReduce|20|20971520|1\nncclAllGather|20|20971520|1\n");
}

// The programs of tests/collect/directives, built by GCC 12.
TEST(RealTimelines, GiveAnOffloadedRegionItsLineAndItsKernel) {
  using testing::HasSubstr;
  EXPECT_THAT(recorded_rows("openacc", "library_calls", {"name", "calls"}),
              HasSubstr("acc compute at scale.f90:16|3\n"));
  EXPECT_EQ(recorded_rows("openacc", "kernel_times", {"kernel", "launches"}),
            "MAIN__._omp_fn.0|3\n");
  EXPECT_THAT(recorded_rows("openmp", "library_calls", {"name", "calls", "launches"}),
              HasSubstr("omp target at scale.c:11|3|6\n"));
}

// `srun -N 2 -n 4 -m cyclic warpglass record -- ./transport`
TEST(RealTimelines, RanksOfSrunKeepTheirHostsApart) {
  const auto report = open_report(PROJECT_FOLDER "/tests/analysis/timeline/srun.wgp");
  EXPECT_EQ(rows_of(*report, "processes", {"rank", "host", "launches"}),
            "0|n1|1\n1|n2|1\n2|n1|1\n3|n1|1\n");
  EXPECT_EQ(rows_of(*report, "gpus", {"processes"}), "3\n1\n");
  EXPECT_EQ(rows_of(*report, "sensors", {"device"}),
            "GPU 0 (NVIDIA H100 80GB HBM3) on n1\nGPU 0 (NVIDIA H100 80GB HBM3) on n2\n");
}

}  // namespace
}  // namespace warpglass::test
