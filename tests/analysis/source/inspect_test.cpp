#include <fmt/format.h>

#include <set>

#include "analysis/inspect/inspection.h"
#include "analysis/source/helpers.h"
#include "base/error.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::vector<Row> inspected(std::vector<std::string> arguments,
                           const std::string& table = "kernels") {
  arguments.insert(arguments.begin(), {"inspect", "--json"});
  const Captured run = run_warpglass(arguments);
  EXPECT_EQ(run.status.code, 0) << run.err;
  return rows_of(run.out, table);
}

std::string inspection_error(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "inspect");
  const Captured run = run_warpglass(arguments);
  EXPECT_EQ(run.status.code, 1);
  return run.err;
}

// The number before `unit` in ptxas's words, or "0" if it has none.
std::string number_before(const std::string& log, const std::string& unit) {
  const size_t end = log.find(" " + unit);
  if (end == std::string::npos) return "0";
  const size_t start = log.rfind(' ', end - 1) + 1;
  return log.substr(start, end - start);
}

TEST(Inspect, AgreesWithPtxas) {
  for (const uint32_t sm : {75, 80, 90}) {
    const Assembled& cubin = resources_cubin(sm);
    const std::vector<Row> kernels = inspected({cubin.path});
    ASSERT_EQ(kernels.size(), 4U);
    for (Row kernel : kernels) {
      const std::string log =
          between(cubin.log, "entry function '" + kernel["symbol"], "Compiling");
      SCOPED_TRACE(log);
      EXPECT_EQ(kernel["registers"], number_before(log, "registers"));
      EXPECT_EQ(kernel["shared_bytes"], number_before(log, "bytes smem"));
      EXPECT_EQ(kernel["stack_bytes"], number_before(log, "bytes stack frame"));
      if (log.find("barriers") != std::string::npos) {
        EXPECT_EQ(kernel["barriers"], number_before(log, "barriers"));
      }
      if (kernel["spill_store_bytes"] == "null") continue;  // before CUDA 13
      EXPECT_EQ(kernel["spill_store_bytes"], number_before(log, "bytes spill stores"));
      EXPECT_EQ(kernel["spill_load_bytes"], number_before(log, "bytes spill loads"));
    }
    EXPECT_NE(row_with(kernels, {{"kernel", "spilling"}})["spill_store_bytes"], "0");
    EXPECT_NE(row_with(kernels, {{"kernel", "indexed"}})["local_store_bytes"], "0");
  }
}

TEST(Inspect, AgreesWithCuobjdumpOnEveryKindOfFile) {
  REQUIRE_TOOL("cuobjdump");
  for (const auto& [name, count] : std::map<std::string, size_t>{
           {"linked.cubin", 5}, {"resources.o", 8}, {"libresources.so", 8}, {"libboth.a", 9}}) {
    const std::string usage = run_captured({{"cuobjdump", "-res-usage", image(name)}}).out;
    const std::vector<Row> kernels = inspected({image(name)});
    EXPECT_EQ(kernels.size(), count) << name;
    for (Row kernel : kernels) {
      const bool has_drivers = kernel["arch"] != "sm_80" && kernel["linked"] == "true" &&
                               (kernel["shared_bytes"] != "0" || kernel["kernel"] == "elsewhere");
      EXPECT_THAT(usage, HasSubstr(fmt::format(
                             "Function {}:\n  REG:{} STACK:{} SHARED:{} ", kernel["symbol"],
                             kernel["registers"],
                             kernel["stack_bytes"] == "null" ? "UNKNOWN" : kernel["stack_bytes"],
                             std::stoi(kernel["shared_bytes"]) + (has_drivers ? 1024 : 0))));
    }
  }
  Row member = row_with(inspected({image("libboth.a")}), {{"kernel", "elsewhere"}});
  EXPECT_EQ(member["member"] + " " + member["linked"], "unlinked.o false");
}

TEST(Inspect, FindsTheCallsOfWholeAndOfLinkedCode) {
  for (const std::string& path :
       {resources_cubin(80).path, resources_cubin(90).path, image("linked.cubin")}) {
    std::vector<std::string> calls;
    for (Row& call : inspected({path, "--kernel", "tiled|recursive"}, "calls")) {
      calls.push_back(call["caller"] + " > " + call["callee"] + " " + call["call_sites"]);
    }
    EXPECT_THAT(calls, UnorderedElementsAre("tiled > branch(float const*, int) 1",
                                            "branch(float const*, int) > leaf(float) 2",
                                            "void recursive<3>(int*) > fibonacci(int) 1",
                                            "void recursive<3>(int*) > vprintf 1",
                                            "fibonacci(int) > fibonacci(int) 2"));
    EXPECT_EQ(row_with(inspected({path}), {{"recursive", "true"}})["kernel"],
              "void recursive<3>(int*)");
  }
  EXPECT_THAT(run_warpglass({"inspect", image("linked.cubin")}).out,
              AllOf(HasSubstr("  tiled (sm_90)\n    branch\n      leaf, from 2 places\n"),
                    HasSubstr("      fibonacci, from 2 places (see above)\n")));
}

TEST(Inspect, GivesOccupancyForTheLaunchBoundOrTheSizeAskedFor) {
  const auto occupancy = [](const std::string& kernel, std::vector<std::string> more) {
    more.insert(more.end(), {image("resources.o"), "--arch", "sm_90", "--kernel", kernel});
    Row row = row_with(inspected(more), {{"arch", "sm_90a"}});
    return row["block_size"] + " " + row["blocks_per_sm"] + " " + row["limiter"];
  };
  EXPECT_EQ(occupancy("spilling", {}), "1024 1 registers");
  EXPECT_EQ(occupancy("tiled", {}), "256 8 none");
  EXPECT_EQ(occupancy("spi...ing", {}), "1024 1 registers") << "a label of a report";
  EXPECT_EQ(occupancy("tiled", {"--block-size", "64"}), "64 17 shared_memory");
}

TEST(Inspect, SaysThatCodeIsOnlyPtx) {
  EXPECT_EQ(
      row_with(inspected({image("ptx_only.fatbin")}),
               {{"kernel", "elsewhere"}, {"ptx_only", "true"}, {"registers", "null"}})["arch"],
      "compute_80");
  EXPECT_EQ(inspected({image("resources.ptx")}).size(), 4U);
  EXPECT_THAT(run_warpglass({"inspect", image("ptx_only.fatbin")}).out, HasSubstr("PTX only"));
}

TEST(Inspect, NamesTheCauseOfEachError) {
  const ScratchFolder folder;
  const auto cut = [&](const std::string& name, size_t size) {
    write_file(folder / name, ByteView(read_file(image(name))).first(size));
    return folder / name;
  };
  EXPECT_THAT(inspection_error({folder / "none"}), HasSubstr("No such file"));
  EXPECT_THAT(inspection_error({folder.path()}), HasSubstr("not a regular file"));
  EXPECT_THAT(inspection_error({SOURCE_KERNELS "/resources.cu"}), HasSubstr("it is no executable"));
  EXPECT_THAT(inspection_error({"/bin/sh"}), HasSubstr("holds no GPU code"));
  EXPECT_THAT(inspection_error({cut("resources.o", 0)}), HasSubstr("empty"));
  for (const char* name : {"libresources.so", "linked.cubin", "ptx_only.fatbin", "libboth.a"}) {
    const size_t size = std::filesystem::file_size(image(name));
    EXPECT_THAT(inspection_error({cut(name, size * 9 / 10)}), HasSubstr("cut off")) << name;
  }
  EXPECT_THAT(inspection_error({image("resources.o"), "--kernel", "x$"}),
              AllOf(HasSubstr("no kernel matches"), HasSubstr("spilling")));
  EXPECT_THAT(inspection_error({image("resources.o"), "--arch", "86"}),
              HasSubstr("but for sm_80, sm_90a"));
  EXPECT_THAT(inspection_error({image("resources.o"), "--arch", "hopper"}),
              HasSubstr("such as sm_90"));
}

TEST(Inspect, DamagedFilesGiveAnErrorOrTables) {
  const ScratchFolder folder;
  const analysis::InspectionScope all{[](const std::string& /*symbol*/) { return true; }};
  for (const char* name : {"linked.cubin", "libboth.a", "libresources.so", "ptx_only.fatbin"}) {
    const Bytes whole = read_file(image(name));
    std::set<bool> outcomes;
    for (uint32_t seed = 0; seed < 200; ++seed) {
      write_file(folder / name, damaged(whole, seed));
      try {
        const analysis::Inspection inspection = analysis::inspect(folder / name, all);
        EXPECT_EQ(rows_of(inspection.tables(), "kernels").size(), inspection.kernels.size());
        outcomes.insert(true);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::StartsWith("cannot inspect"));
        outcomes.insert(false);
      }
    }
    EXPECT_EQ(outcomes.size(), 2U) << name;
  }
}

}  // namespace
}  // namespace warpglass::test
