#include <gmock/gmock.h>

#include <fstream>

#include "analysis/tables.h"
#include "analysis/tables/recordings.h"
#include "format/chunk_file.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

TEST(TablesOnDemand, OnlyThoseOfTracedCallsReplayEvents) {
  const ScratchFolder profile;
  std::filesystem::copy(in_repository("tests/profile/triton-calls.wgp"), profile.path());
  std::filesystem::copy(in_repository("tests/rules/fixtures/one-pass.wgp"), profile.path());
  const rules::RuleSet rules = rules::load_rules({});
  std::vector<std::string_view> replaying;
  for (const std::string_view name : analysis::table_names()) {
    const analysis::Report report(profile.path(), rules);
    const std::vector<analysis::Table> tables = report_tables(report);
    ASSERT_FALSE(report.has_replayed());
    std::ranges::find(tables, name, &analysis::Table::name)->for_each_row([](auto /*cells*/) {});
    if (report.has_replayed()) replaying.push_back(name);
  }
  EXPECT_THAT(replaying,
              testing::UnorderedElementsAre("advice", "findings", "losses", "launches", "tree",
                                            "functions", "lanes", "waves", "balance", "threads",
                                            "timeline", "host_tree", "host_functions"));
}

// Changes a byte in the last chunk of events, which only a replay can notice.
void damage_events(const std::filesystem::path& file) {
  uint64_t end = 0;
  for (format::ChunkReader reader(file); const auto header = reader.next();) {
    if (header->type == format::ChunkType::kEvents) end = reader.position();
  }
  if (end == 0) return;
  std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
  const auto at = static_cast<std::streamoff>(end - 20);
  const auto byte = static_cast<char>(stream.seekg(at).get());
  stream.seekp(at).put(static_cast<char>(~byte));
}

TEST(TablesOnDemand, AnExportOfOneTableReadsNoEventsThatItDoesNotNeed) {
  const ScratchFolder profile;
  join_examples({"timeline-cpu", "transport"}, profile.path());
  const auto csv = [&](const char* table) {
    return warpglass_says({"export", profile.path(), "--format", "csv", "--table", table});
  };
  const Captured before = csv("kernel_times");
  for (const auto& file : format::list_chunk_files(profile.path())) damage_events(file);
  ASSERT_THAT(csv("functions").err, testing::HasSubstr("up to a damaged chunk"));
  const Captured after = csv("kernel_times");
  EXPECT_THAT(after.out, testing::HasSubstr("add_one_kernel"));
  EXPECT_EQ(after.out, before.out);
  EXPECT_EQ(after.err, before.err);
}

}  // namespace
}  // namespace warpglass::test
