// Whole programs that know nothing of the tests' harness.
#include <gtest/gtest.h>

#include "base/files.h"
#include "gpu/expectations.h"

namespace warpglass::test {
namespace {

TEST(Transport, MakesTheCallsThatItsTalliesImply) {
  const Recording recording({program_folder() / "transport"});
  const uint64_t particles = recording.printed("particles");
  const uint64_t crossings = recording.printed("facet crossings");
  const uint64_t collisions = recording.printed("collisions");
  const uint64_t scatterings = collisions - recording.printed("absorbed");
  const uint64_t events = crossings + collisions + recording.printed("census");

  ExpectedLaunch launch{"transport::track_particles", {{"transport::track_particles", particles}}};
  const auto expect = [&launch](std::initializer_list<const char*> functions, uint64_t calls) {
    std::string path = launch.kernel;
    for (const char* function : functions) path.append("/transport::").append(function);
    launch.calls_by_path[path] = calls;
  };
  expect({"copy_to_shared_memory"}, particles);
  expect({"track_particle"}, particles);
  expect({"track_particle", "give_birth"}, particles);
  expect({"track_particle", "give_birth", "material_of"}, particles);
  expect({"track_particle", "give_birth", "sample_direction"}, particles);
  expect({"track_particle", "give_birth", "total_cross_section"}, particles);
  expect({"track_particle", "fly_to_next_event"}, events);
  expect({"track_particle", "fly_to_next_event", "nearest_facet"}, events);
  expect({"track_particle", "cross_facet"}, crossings);
  expect({"track_particle", "cross_facet", "total_cross_section"},
         recording.printed("material changes"));
  expect({"track_particle", "collide"}, collisions);
  expect({"track_particle", "collide", "sample_reaction"}, collisions);
  expect({"track_particle", "collide", "sample_direction"}, scatterings);
  expect({"track_particle", "collide", "total_cross_section"}, scatterings);
  expect_exact_trace(recording, {launch});
}

// Its functions are compiled separately, and the other blocks run them without probes.
TEST(Transport, KeepsItsTalliesWhenBlocksAreSampled) {
  const Recording recording({program_folder() / "transport"}, {{"--sample-blocks", "4"}});
  expect_complete(recording.report());
  EXPECT_EQ(recording.report().calls_by_path().at(
                "transport::track_particles/transport::track_particle/transport::give_birth"),
            recording.printed("particles") / 4);
}

TEST(NestedLaunches, AreTracedToo) {
  const Recording recording({test_program("nested_launches")});
  expect_complete(recording.report());
  EXPECT_EQ(recording.report().launches.size(), 5U) << "three by the host, and two by a kernel";
}

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

// The script prints a digest of each result, so equal output proves equal bits.
TEST(PyTorch, GivesIdenticalResultsWithCublasAndTriton) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  const ScratchFolder cache;
  const Recording recording(
      {"python3", test_program("pytorch_products.py")},
      {.environment = {{"TRITON_CACHE_DIR", cache.path()}}, .timeout_seconds = 150});
  const Report& report = recording.report();
  expect_complete(report);

  int cublas_launches = 0;
  for (const Report::Launch& launch : report.launches) {
    cublas_launches += contains(launch.kernel, "gemm") || contains(launch.kernel, "nvjet") ? 1 : 0;
  }
  EXPECT_GE(cublas_launches, 2);

  CallCounts calls = report.calls_by_path();
  EXPECT_EQ(calls["tiled_product"], recording.printed("dot threads"));
  EXPECT_EQ(calls["scale_blocks"], recording.printed("elementwise threads"));
  uint64_t helper_calls = 0;  // Triton adds the module and the argument types to its name
  for (const auto& [path, count] : calls) {
    if (contains(path, "factor_of_block")) helper_calls += count;
  }
  EXPECT_EQ(helper_calls, recording.printed("elementwise threads"));
}

// The script prints each configuration's registers and spills, and whether it was measured.
TEST(PyTorch, TunesItsKernelsAsItDoesUnrecorded) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  const ScratchFolder cache;
  const Recording recording({"python3", test_program("pytorch_training.py"), "tuning"},
                            {.environment = {{"TORCHINDUCTOR_FORCE_DISABLE_CACHES", "1"},
                                             {"TORCHINDUCTOR_CACHE_DIR", cache.path()}},
                             .timeout_seconds = 150});
  EXPECT_TRUE(contains(recording.program_output(), "spills 0, measured"));
}

}  // namespace
}  // namespace warpglass::test
