#pragma once

#include <memory>

#include "analysis/table.h"
#include "base/files.h"

struct sqlite3;

namespace warpglass::output {

// A SQLite database, written in one transaction into an OutputFile's draft. See docs/exports.md.
class SqliteWriter {
 public:
  enum class Type : uint8_t { kUnknown, kInteger, kReal, kText, kMixed };

  explicit SqliteWriter(const std::filesystem::path& path);

  // Visits the rows twice, first for the columns' types.
  void add(const analysis::Table& table);
  // Visits the rows once. Columns are typed by their names alone. Gives the rows that did not fit.
  uint64_t add_streamed(const analysis::Table& table, uint64_t max_rows);
  // A view `timeline` over a table that leaves out what `tree` has: names may be very long.
  void add_timeline(const analysis::Table& timeline);
  // The same for `intervals`, whose names stand in a table of their own.
  void add_intervals(const analysis::Table& intervals, const analysis::Table& names);

  void finish();

 private:
  uint64_t add_rows(const analysis::Table& table, const std::vector<Type>& types,
                    uint64_t max_rows);
  void execute(const std::string& statement);
  void check(int result) const;

  std::filesystem::path path_;
  OutputFile file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace warpglass::output
