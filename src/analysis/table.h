#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// Tables as the outputs take them. declare_table.h shows how to make one.
namespace warpglass::analysis {

// std::monostate is an unknown value. Text stays valid only while its row is being visited.
using Cell = std::variant<std::monostate, bool, uint64_t, double, std::string_view>;

// Each has the number of its alternative in Cell.
enum class ColumnType : uint8_t { kBoolean = 1, kInteger, kReal, kText };

struct Column {
  std::string_view name;
  std::string_view meaning;
  std::string_view unit;  // empty for names and plain counts
  ColumnType type = ColumnType::kText;
  bool may_be_unknown = false;
  // It writes the cell in place, since copying a new variant is slow and there may be billions.
  // Text that is made for the cell is left in `kept`.
  void (*fill)(const void* row, Cell& cell, std::string& kept) = nullptr;
};

// Where a table appears, besides the CSV and SQLite exports.
enum class Reach : uint8_t {
  kJsonTop,     // in the viewer, and as a member of its own in `report --json`
  kJsonTables,  // in the viewer, and under "tables" in the JSON
  kViewer,      // only in the viewer, since it is too long for the JSON
  kExports,     // nowhere else, since it may have billions of rows
};

struct TableHead {
  std::string_view name;
  std::string_view meaning;
  std::vector<std::string_view> keys;  // the columns that tell its rows apart, if any do
  Reach reach = Reach::kJsonTables;
};

// Nothing is computed until the rows are visited, and they are not kept, so a table may be larger
// than memory. It refers to the data that it was made from.
struct Table : TableHead {
  using Rows = std::function<void(const std::function<void(const void* row)>&)>;
  using Visitor = std::function<void(std::span<const Cell>)>;

  std::vector<Column> columns;
  Rows rows;
  // Rows that come before the others, but are the first to go where a table must be cut.
  Rows bulk_rows;
  std::string_view topic;  // its heading in the reference

  void for_each_row(const Visitor& visit) const;
  // Visits the bulk rows last, and only while `has_room` says so. Gives the number of all rows.
  uint64_t for_rows_that_fit(const std::function<bool()>& has_room, const Visitor& visit) const;
};

// A name that ends in `_ns`, `_pct` or the like says what its unit is.
std::string_view unit_in_name(std::string_view column);

}  // namespace warpglass::analysis
