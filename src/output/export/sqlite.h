#pragma once

#include <memory>

#include "analysis/table.h"
#include "base/files.h"

struct sqlite3;

namespace warpglass::output {

// A SQLite database, written in one transaction into an OutputFile's draft. See
// docs/reference/export.md.
class SqliteWriter {
 public:
  explicit SqliteWriter(const std::filesystem::path& path);

  // Gives the number of rows that did not fit.
  uint64_t add(const analysis::Table& table, uint64_t max_rows = UINT64_MAX);
  // A view `timeline` over a table that leaves out what `tree` has: names may be very long.
  void add_timeline(analysis::Table timeline);
  // The same for `intervals`, whose names stand in a table of their own.
  void add_intervals(analysis::Table intervals, const analysis::Table& names);

  void finish();

 private:
  void execute(const std::string& statement);
  void check(int result) const;

  std::filesystem::path path_;
  OutputFile file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace warpglass::output
