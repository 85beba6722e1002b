#include "output/export/sqlite.h"

#include <fmt/ranges.h>
#include <sqlite3.h>

#include <algorithm>

#include "analysis/wording.h"
#include "base/error.h"
#include "output/text_cache.h"

namespace warpglass::output {
namespace {

constexpr int kSqliteSchema = 1;

const char* sql_type(analysis::ColumnType type) {
  if (type == analysis::ColumnType::kReal) return "REAL";
  return type == analysis::ColumnType::kText ? "TEXT" : "INTEGER";
}

std::string sql_identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : analysis::printable(name)) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

struct CellBinder {
  sqlite3_stmt* statement;
  int index;
  TextCache& texts;

  int operator()(std::monostate /*unknown*/) const { return sqlite3_bind_null(statement, index); }
  int operator()(bool value) const { return sqlite3_bind_int(statement, index, value ? 1 : 0); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }

  int operator()(uint64_t value) const {
    if (value > INT64_MAX) return (*this)(static_cast<double>(value));
    return sqlite3_bind_int64(statement, index, static_cast<int64_t>(value));
  }

  int operator()(std::string_view raw) const {
    const std::string& text = texts.converted(raw, analysis::valid_utf8);
    return sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
};

}  // namespace

SqliteWriter::SqliteWriter(const std::filesystem::path& path)
    : path_(path), file_(path), database_(nullptr, sqlite3_close) {
  // SQLite would play the old database's log into the new one.
  for (const char* suffix : {"-wal", "-journal"}) {
    std::error_code missing;
    const uint64_t size = std::filesystem::file_size(path.string() + suffix, missing);
    if (missing || size == 0) continue;
    fail("cannot write {0}: {0}{1} shows that a program is changing it.\n  {2}", path.string(),
         suffix, "Close that program, or choose another name with -o.");
  }
  sqlite3* database = nullptr;
  // An absolute path cannot be taken for a "file:" URI.
  const int result = sqlite3_open_v2(std::filesystem::absolute(file_.draft()).c_str(), &database,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  check(result);
  // A failure discards the draft, so it needs no journal.
  execute(fmt::format(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {}; BEGIN",
      kSqliteSchema));
}

void SqliteWriter::add_timeline(analysis::Table timeline) {
  auto& columns = timeline.columns;
  columns.erase(std::ranges::find(columns, "function", &analysis::Column::name), columns.end());
  timeline.name = "timeline_events";
  add(timeline);
  execute(
      "CREATE INDEX tree_by_node ON tree (node);"
      "CREATE VIEW timeline AS SELECT timeline_events.*, tree.function, tree.depth "
      "FROM timeline_events LEFT JOIN tree USING (node)");
}

void SqliteWriter::add_intervals(analysis::Table intervals, const analysis::Table& names) {
  add(names);
  intervals.name = "interval_rows";
  add(intervals);
  execute(
      "CREATE UNIQUE INDEX names_by_id ON interval_names (name_id);"
      "CREATE UNIQUE INDEX intervals_by_id ON interval_rows (id);"
      "CREATE VIEW intervals AS SELECT interval_rows.*, interval_names.name "
      "FROM interval_rows JOIN interval_names USING (name_id)");
}

uint64_t SqliteWriter::add(const analysis::Table& table, uint64_t max_rows) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const analysis::Column& column : table.columns) {
    columns.push_back(sql_identifier(column.name) + " " + sql_type(column.type));
  }
  const std::string name = sql_identifier(table.name);
  execute(fmt::format("CREATE TABLE {} ({})", name, fmt::join(columns, ", ")));

  const std::string text = fmt::format("INSERT INTO {} VALUES ({})", name,
                                       fmt::join(std::string(columns.size(), '?'), ", "));
  sqlite3_stmt* insert = nullptr;
  check(sqlite3_prepare_v2(database_.get(), text.c_str(), -1, &insert, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(insert, sqlite3_finalize);
  std::vector<TextCache> texts(columns.size());
  uint64_t rows = 0;
  table.for_each_row([&](const auto& cells) {
    if (++rows > max_rows) return;
    int index = 0;
    for (const analysis::Cell& cell : cells) {
      TextCache& column_texts = texts[index];
      check(std::visit(CellBinder{insert, ++index, column_texts}, cell));
    }
    check(sqlite3_step(insert));
    sqlite3_reset(insert);
  });
  return rows - std::min(rows, max_rows);
}

void SqliteWriter::finish() {
  execute("COMMIT");
  database_.reset();
  file_.finish();
}

void SqliteWriter::execute(const std::string& statement) {
  check(sqlite3_exec(database_.get(), statement.c_str(), nullptr, nullptr, nullptr));
}

void SqliteWriter::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return;
  fail("cannot write {}: {}", path_.string(), sqlite3_errmsg(database_.get()));
}

}  // namespace warpglass::output
