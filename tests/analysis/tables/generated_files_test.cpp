// The viewer's types and the reference page are made here from the tables' declarations, and are
// committed. The target update_tables rewrites them.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <set>

#include "analysis/compare/comparison.h"
#include "analysis/inspect/inspection.h"
#include "analysis/replay/replay_tables.h"
#include "analysis/tables.h"
#include "analysis/tables/recordings.h"
#include "base/files.h"

namespace warpglass::test {
namespace {

using analysis::Column;
using analysis::ColumnType;
using analysis::Table;

constexpr std::string_view kHowToUpdate = "cmake --build build --target update_tables";

constexpr std::string_view kIntroduction = R"(# Tables

Everything that Warpglass finds in a profile is in these tables. You can read them in four ways:

    warpglass report run.wgp --json                             # all but the long ones
    warpglass export run.wgp --format csv --table kernel_times  # one table
    warpglass export run.wgp --format sqlite -o run.sqlite      # all of them
    warpglass view run.wgp                                      # on the page Tables

A table is empty if the profile has nothing for it, but its columns and their types are always the
same. Later releases may add tables and columns.

| type | in JSON | in CSV | in SQLite |
| --- | --- | --- | --- |
| integer | a number | digits | `INTEGER` |
| real | a number | a number | `REAL` |
| text | a string | text | `TEXT` |
| boolean | `true` or `false` | the same | `INTEGER`, as 1 or 0 |

A `?` after a type means that the value may be unknown. It is then `null` in JSON, an empty field in
CSV and `NULL` in SQLite. A table's key is the set of columns that tells its rows apart.

`process` counts the profile's files from 0. A point in time counts from the start of its run's
recording, unless the table says otherwise. Files and lines of device code are known only if the
program was built with `-lineinfo` or `-G`.

A SQLite export has `threads` and `timeline` only if calls were traced. To save space, `timeline` is
there a view of `timeline_events`, which lacks `function` and `depth`. Likewise, `intervals` is a view
of `interval_rows`, which has a `name_id` in place of each name, and of `interval_names`. The further
table `export_notes` has the report's notes in its one column, `text`.
)";

struct Declared {
  Table table;
  std::string_view found_in;
};

std::vector<Declared> declared_tables() {
  static const analysis::Report kReport;
  static const analysis::Comparison kComparison;
  static const analysis::Inspection kInspection;
  constexpr std::array kPlaces{"at the top of the JSON, and in CSV, SQLite and the viewer",
                               "in the JSON, CSV, SQLite and the viewer",
                               "in CSV, SQLite and the viewer", "in CSV and SQLite"};
  std::vector<Declared> all;
  for (const Table& table : report_tables(kReport)) {
    all.push_back({table, kPlaces.at(static_cast<size_t>(table.reach))});
  }
  for (Table& table : kComparison.tables()) {
    table.topic = "Comparing two profiles";
    all.push_back({table, "in `diff --json`, and in the viewer with `--baseline`"});
  }
  for (Table& table : kInspection.tables()) {
    table.topic = "Inspecting a binary";
    all.push_back({table, "in `inspect --json`"});
  }
  static const format::ReplayReport kReplay;
  for (Table& table : analysis::tables_of(kReplay)) {
    table.topic = "Replaying a capture";
    all.push_back({table, "in `replay --json`"});
  }
  return all;
}

std::string reference_section(const Declared& declared) {
  constexpr std::array kTypes{"", "boolean", "integer", "real", "text"};
  const Table& table = declared.table;
  std::string text = fmt::format("\n### {}\n\n{}\n\nYou find it {}.", table.name, table.meaning,
                                 declared.found_in);
  if (!table.keys.empty()) text += fmt::format(" Its key is `{}`.", fmt::join(table.keys, "`, `"));
  text += "\n\n| column | type | unit | meaning |\n| --- | --- | --- | --- |\n";
  for (const Column& column : table.columns) {
    text += fmt::format("| `{}` | {}{} | {} | {} |\n", column.name,
                        kTypes.at(static_cast<size_t>(column.type)),
                        column.may_be_unknown ? "?" : "", column.unit, column.meaning);
  }
  return text;
}

std::string reference_page() {
  struct Topic {
    std::string_view title;
    std::vector<std::string> links;
    std::string sections;
  };
  std::vector<Topic> topics;
  for (const Declared& each : declared_tables()) {
    auto topic = std::ranges::find(topics, each.table.topic, &Topic::title);
    if (topic == topics.end()) topic = topics.insert(topic, {each.table.topic});
    topic->links.push_back(fmt::format("[`{0}`](#{0})", each.table.name));
    topic->sections += reference_section(each);
  }
  std::string page = fmt::format(
      "<!-- Made from the declarations in src/analysis by `{}`. -->\n{}\n| topic | tables |\n| --- "
      "| --- |\n",
      kHowToUpdate, kIntroduction);
  for (const Topic& topic : topics)
    page += fmt::format("| {} | {} |\n", topic.title, fmt::join(topic.links, ", "));
  for (const Topic& topic : topics) page += fmt::format("\n## {}\n{}", topic.title, topic.sections);
  return page;
}

// "KernelTimesRow" for kernel_times.
std::string row_type_name(std::string_view table) {
  std::string name;
  for (size_t at = 0; at < table.size(); ++at) {
    if (table[at] == '_') continue;
    name +=
        at == 0 || table[at - 1] == '_' ? static_cast<char>(std::toupper(table[at])) : table[at];
  }
  return name + "Row";
}

std::string viewer_types() {
  constexpr std::array kTypes{"", "boolean", "number", "number", "string"};
  std::string rows;
  std::string members;
  for (const auto& [table, found_in] : declared_tables()) {
    if (found_in.find("viewer") == std::string_view::npos) continue;
    members += fmt::format("  {}: {};\n", table.name, row_type_name(table.name));
    rows += fmt::format("\nexport interface {} {{\n", row_type_name(table.name));
    for (const Column& column : table.columns) {
      rows += fmt::format("  {}: {}{};\n", column.name, kTypes.at(static_cast<size_t>(column.type)),
                          column.may_be_unknown ? " | null" : "");
    }
    rows += "}\n";
  }
  return fmt::format(
      "// Made from the declarations in src/analysis by `{}`.\n// docs/reference/tables.md "
      "explains the columns.\n\nexport interface Schema {{\n{}}}\n{}",
      kHowToUpdate, members, rows);
}

void expect_current(const std::string& file, const std::string& text) {
  if (!environment_value("UPDATE_TABLES").empty()) write_file(in_repository(file), view_of(text));
  const Bytes committed = read_file(in_repository(file));
  EXPECT_TRUE(std::string(committed.begin(), committed.end()) == text)
      << file << " is stale. Run `" << kHowToUpdate << "`.";
}

TEST(GeneratedFiles, TheReferenceIsCurrent) {
  expect_current("docs/reference/tables.md", reference_page());
}

TEST(GeneratedFiles, TheViewersTypesAreCurrent) {
  expect_current("viewer/src/data/schema.ts", viewer_types());
}

TEST(Declarations, HavePlainDistinctNamesAndSentencesAndKeysThatExist) {
  const auto is_name = testing::MatchesRegex("[a-z][a-z0-9_]*");
  const auto is_sentence = testing::MatchesRegex("[A-Z][^|\n]*\\.");
  std::set<std::string_view> tables;
  for (const auto& [table, found_in] : declared_tables()) {
    SCOPED_TRACE(table.name);
    EXPECT_TRUE(tables.insert(table.name).second);
    EXPECT_THAT(std::string(table.name), is_name);
    EXPECT_THAT(std::string(table.meaning), is_sentence);
    std::set<std::string_view> columns;
    for (const Column& column : table.columns) {
      EXPECT_TRUE(columns.insert(column.name).second) << column.name;
      EXPECT_THAT(std::string(column.name), is_name);
      EXPECT_THAT(std::string(column.meaning), is_sentence);
    }
    EXPECT_THAT(table.keys, testing::IsSubsetOf(columns));
  }
}

}  // namespace
}  // namespace warpglass::test
