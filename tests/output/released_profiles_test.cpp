// Profiles of release 0.1 must keep their measured values. released_sums.json has the number of
// rows and the sum of each column, as that release exported them.
#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "analysis/tables.h"

namespace warpglass::test {
namespace {

std::map<std::string, double> sums_of(const analysis::Table& table, uint64_t& rows) {
  std::map<std::string, double> sums;
  table.for_each_row([&](std::span<const analysis::Cell> cells) {
    ++rows;
    auto column = table.columns.begin();
    for (const analysis::Cell& cell : cells) {
      double& sum = sums[std::string(column++->name)];
      if (const auto* whole = std::get_if<uint64_t>(&cell)) sum += static_cast<double>(*whole);
      if (const auto* real = std::get_if<double>(&cell)) sum += *real;
    }
  });
  return sums;
}

TEST(ReleasedProfiles, HaveTheValuesThatTheirReleaseGave) {
  const std::filesystem::path root = PROJECT_FOLDER;
  const auto expected =
      nlohmann::json::parse(std::ifstream(root / "tests/output/released_sums.json"));
  ASSERT_FALSE(expected.empty());
  for (const nlohmann::json& each : expected) {
    const std::string profile = each["profile"];
    const std::string name = each["table"];
    const analysis::Report report(root / profile);
    const std::vector<analysis::Table> tables = report_tables(report);
    const auto table = std::ranges::find(tables, name, &analysis::Table::name);
    ASSERT_NE(table, tables.end()) << name;
    uint64_t rows = 0;
    std::map<std::string, double> sums = sums_of(*table, rows);
    EXPECT_EQ(rows, each["rows"]) << profile << ", " << name;
    for (const auto& [column, value] : each["sums"].items()) {
      const double sum = value;
      EXPECT_NEAR(sums[column], sum, 1e-9 * std::abs(sum))
          << profile << ", " << name << "." << column;
    }
  }
}

}  // namespace
}  // namespace warpglass::test
