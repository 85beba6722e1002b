#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "analysis/compare/comparison.h"
#include "analysis/tables.h"
#include "analysis/tables/recordings.h"
#include "format/chunk_file.h"
#include "format/limiter/limiter_records.h"
#include "format/measurement_records.h"
#include "format/probes/probe_records.h"
#include "format/timeline/codec.h"
#include "output/readers.h"
#include "support/scratch_folder.h"
#include "view/profiles/profiles.h"
#include "view/threads/summary.h"

namespace warpglass::test {
namespace {

using analysis::Cell;
using analysis::Reach;
using analysis::Table;

std::string cell_as_text(const Cell& cell) {
  return std::visit(
      []<typename T>(const T& value) -> std::string {
        if constexpr (std::same_as<T, std::monostate>) {
          return "null";
        } else {
          return fmt::to_string(value);
        }
      },
      cell);
}

bool fits_column(const Cell& cell, const analysis::Column& column) {
  if (std::holds_alternative<std::monostate>(cell)) return column.may_be_unknown;
  // JSON has only null for such a number.
  if (const auto* real = std::get_if<double>(&cell); real != nullptr && !std::isfinite(*real))
    return column.may_be_unknown;
  return cell.index() == static_cast<size_t>(column.type);
}

// Gives the number of rows.
size_t expect_declared_cells_and_keys(const Table& table) {
  std::vector<bool> is_key;
  is_key.reserve(table.columns.size());
  for (const auto& column : table.columns)
    is_key.push_back(std::ranges::count(table.keys, column.name) != 0);
  std::set<std::string> keys;
  std::set<std::string_view> misfits;
  size_t rows = 0;
  table.for_each_row([&](std::span<const Cell> cells) {
    ++rows;
    std::string key;
    for (size_t at = 0; at < cells.size(); ++at) {
      if (!fits_column(cells[at], table.columns[at])) misfits.insert(table.columns[at].name);
      if (is_key[at]) key += cell_as_text(cells[at]) + '\n';
    }
    keys.insert(key);
  });
  EXPECT_THAT(misfits, testing::IsEmpty()) << table.name;
  EXPECT_TRUE(table.keys.empty() || keys.size() == rows)
      << "the key of " << table.name << " repeats";
  return rows;
}

// It has what no recording in the repository has. Its probe stands in a real kernel's code.
void write_rare_profile(const std::filesystem::path& folder) {
  using format::ChunkType;
  format::ChunkReader real(
      format::list_chunk_files(in_repository("tests/profile/triton-probes.wgp")).at(0));
  while (real.next().value().type != ChunkType::kProbedModule) continue;
  format::ProbedKernel kernel = format::decode_probed_kernel(real.payload());
  kernel.files = {{"mine",
                   {{"waits", FigureKind::kHistogram, FigureRows::kWarp, 4},
                    {"pairs", FigureKind::kRecords, FigureRows::kSite, 2, "a, b"}},
                   kernel.files.at(0).sites}};
  format::ChunkWriter file(folder / "node-1.wgc");
  file.write(ChunkType::kProcess,
             encode(format::Process{"", "node", 1, {"./app"}, {}, format::Task::kProbes}));
  file.write(ChunkType::kProbedModule, encode(kernel));
  file.write(ChunkType::kProbeResults,
             encode(format::ProbeResults{kernel.id, 1, 0, {{{{14, 50}}}, {{{0, 1}}, 3}}}));
  file.write(ChunkType::kProbeRecords,
             encode(format::ProbeRecords{kernel.id, 1, 6, {uint64_t{5} << 32 | 33, 70, 80}}));
  file.write(ChunkType::kSmCounts,
             encode(format::SmCounts{1, "k", {{"sm__cycles_active", {4, 2}}}}));
  file.write(ChunkType::kLimiter,
             encode(format::LimiterRun{
                 "k", 1, {64, 1, 1}, {256, 1, 1}, "", 16, 8, 54, 30, 2, 1000, 200, 950, 100}));
  file.write(ChunkType::kLimiter,
             encode(format::LimiterRun{"k", 2, {8, 1, 1}, {256, 1, 1}, "loaded data decides"}));
}

// Two ranks of a real training run, in which one kernel has the name of NCCL's.
void write_job(const std::filesystem::path& folder) {
  using format::ChunkType;
  for (uint32_t rank = 0; rank < 2; ++rank) {
    format::ChunkReader real(
        format::list_chunk_files(in_repository("tests/python/recordings/none.wgp")).at(0));
    format::ChunkWriter file(folder / fmt::format("{}.wgc", rank));
    while (const auto header = real.next()) {
      Bytes payload = real.payload();
      if (header->type == ChunkType::kProcess) {
        format::Process process = format::decode_process(payload);
        process.host = std::to_string(process.rank = rank);
        process.ranks = 2;
        payload = encode(process);
      } else if (header->type == ChunkType::kTimelineDefinitions) {
        auto definitions = format::timeline::decode_definitions(payload);
        for (std::string& name : definitions.names) {
          if (name.find("reduce_kernel") != name.npos) name = "ncclDevKernel_AllReduce";
        }
        payload = encode(definitions);
      }
      file.write(header->type, payload, header->times);
    }
  }
}

TEST(DeclaredTables, HaveTheBucketsOfUnitsAndTheValuesOfRecords) {
  const ScratchFolder folder;
  write_rare_profile(folder.path());
  const auto csv = [&](const char* table) {
    return warpglass_says({"export", folder.path(), "--format", "csv", "--table", table}).out;
  };
  EXPECT_THAT(csv("probe_units"), testing::HasSubstr(",waits,warp,3,2,50\r\n"));
  EXPECT_THAT(csv("probe_records"),
              testing::ContainsRegex(",pairs,0,6,5,33,.*,\"a, b\",70,80,,,,\r\n"));
}

TEST(DeclaredTables, HaveCellsOfTheirTypesAndDistinctKeysOnAllRecordings) {
  const ScratchFolder rare;
  write_rare_profile(rare.path());
  std::vector<std::string> paths = all_recordings();
  paths.push_back(rare.path());
  const ScratchFolder job;
  write_job(job.path());
  paths.push_back(job.path());
  const ScratchFolder phased;
  starved_profile().write(phased / "1.wgc");
  paths.push_back(phased.path());
  std::set<std::string_view> with_rows;
  for (const std::string& path : paths) {
    SCOPED_TRACE(path);
    const analysis::Report report(in_repository(path));
    // Each record is a row for each of its threads.
    const bool is_small = std::ranges::all_of(
        report.trace().launches, [](const auto& launch) { return launch.records < 20'000; });
    for (const Table& table : report_tables(report)) {
      if (table.name == "timeline" && !is_small) continue;
      if (expect_declared_cells_and_keys(table) != 0) with_rows.insert(table.name);
    }
  }
  EXPECT_THAT(analysis::table_names(), testing::IsSubsetOf(with_rows))
      << "a table has no rows in any recording, so nothing checks its cells";
}

TEST(DeclaredTables, OfAComparisonHaveCellsOfTheirTypes) {
  const analysis::Report traced(in_repository("examples/recordings/transport.wgp"));
  const analysis::Report counted(in_repository("examples/recordings/bottlenecks.wgp"));
  const analysis::Report timed(in_repository("examples/recordings/timeline.wgp"));
  const analysis::Report python(in_repository("tests/python/recordings/none.wgp"));
  std::set<std::string_view> with_rows;
  for (const auto* before : {&traced, &counted, &timed, &python}) {
    for (const auto* after : {&traced, &counted, &timed, &python}) {
      const analysis::Comparison comparison = analysis::compare(*before, *after);
      for (const Table& table : comparison.tables()) {
        if (expect_declared_cells_and_keys(table) != 0) with_rows.insert(table.name);
      }
    }
  }
  EXPECT_EQ(with_rows.size(), analysis::Comparison().tables().size());
}

TEST(DeclaredTables, ReachEveryOutputWithTheirColumnsAndRows) {
  const ScratchFolder folder;
  const std::string profile = folder / "run.wgp";
  const std::string database = folder / "run.sqlite";
  std::filesystem::copy(in_repository("tests/profile/triton-calls.wgp"), profile);
  std::filesystem::copy(in_repository("tests/analysis/timeline/cublas.wgp"), profile);
  warpglass_says({"export", profile, "--format", "sqlite", "-o", database});
  const auto json = nlohmann::json::parse(warpglass_says({"report", profile, "--json"}).out);
  const analysis::Report report(profile);
  const auto page = nlohmann::json::parse(view::summarize(report, nullptr).document).at("tables");
  for (const Table& table : report_tables(report)) {
    SCOPED_TRACE(table.name);
    const std::string name(table.name);
    size_t rows = 0;
    table.for_each_row([&](auto /*cells*/) { ++rows; });
    std::vector<std::string> names;
    names.reserve(table.columns.size());
    for (const auto& column : table.columns) names.emplace_back(column.name);

    EXPECT_THAT(warpglass_says({"export", profile, "--format", "csv", "--table", name}).out,
                testing::StartsWith(fmt::format("{}\r\n", fmt::join(names, ","))));
    EXPECT_EQ(query(database, fmt::format("SELECT count(*) FROM (SELECT [{}] FROM [{}])",
                                          fmt::join(names, "], ["), name)),
              fmt::format("{}\n", rows));
    if (table.reach == Reach::kExports) continue;
    EXPECT_EQ(page.at(name).at("columns"), names);
    EXPECT_EQ(page.at(name).at("rows").size(), rows);
    if (table.reach == Reach::kViewer) continue;
    const auto& listed = (table.reach == Reach::kJsonTop ? json : json.at("tables")).at(name);
    ASSERT_EQ(listed.size(), rows);
    for (size_t at = 0; rows != 0 && at < names.size(); ++at)
      EXPECT_TRUE(listed[0].contains(names[at]));
  }
}

TEST(DeclaredTables, HaveTheSameSqlTypesWhateverTheData) {
  const ScratchFolder folder;
  const analysis::Report empty;
  constexpr std::array kTypes{"", "INTEGER", "INTEGER", "REAL", "TEXT"};
  for (const char* profile : {"tests/profile/triton-calls.wgp", "tests/rules/fixtures/ncu-raw.csv",
                              "tests/analysis/timeline/cublas.wgp"}) {
    const std::string database = folder / "run.sqlite";
    warpglass_says({"export", in_repository(profile), "--format", "sqlite", "-o", database});
    for (const Table& table : report_tables(empty, Reach::kViewer)) {
      std::string declared;
      for (const auto& column : table.columns) {
        declared +=
            fmt::format("{}|{}\n", column.name, kTypes.at(static_cast<size_t>(column.type)));
      }
      EXPECT_EQ(query(database,
                      fmt::format("SELECT name, type FROM pragma_table_info('{}')", table.name)),
                declared)
          << profile;
    }
  }
}

}  // namespace
}  // namespace warpglass::test
