#pragma once

#include <string>
#include <unordered_map>

#include "analysis/table.h"

namespace warpglass::view {

using RowVisitor = std::function<void(std::initializer_list<analysis::Cell>)>;

// Rows that only the page reads, such as those of a picture. No export has them.
struct PageRows {
  std::string_view name;
  std::vector<std::string_view> columns;
  std::function<void(const RowVisitor&)> for_each_row;
};

template <typename T>
analysis::Cell cell_if(bool known, const T& value) {
  return known ? analysis::Cell(value) : analysis::Cell();
}

// Tables as the page takes them (viewer/src/data/tables.ts):
//   {"tables": {NAME: {"columns": [...], "rows": [[...]], "total": N}}, "texts": [...]}
// A text cell is the place of its text in "texts", in quotes, since names are long and repeat.
// A table with more rows than fit gives its first ones. A declared table that has rows also has
// its "meaning", and "help" with that of each column.
class TableJson {
 public:
  static constexpr uint64_t kMaxRows = 100'000;
  static constexpr size_t kMaxTableBytes = size_t{8} << 20;
  static constexpr size_t kMaxBytes = size_t{30} << 20;

  enum class Rows : uint8_t { kThatFit, kAll };
  void add(const PageRows& table, Rows rows = Rows::kThatFit);
  void add_table(const analysis::Table& table);
  [[nodiscard]] bool has_text(const std::string& text) const { return places_.contains(text); }
  [[nodiscard]] std::string text() const;

 private:
  void start(std::string_view name, const std::vector<std::string_view>& columns);
  [[nodiscard]] bool has_room() const { return rows_ < kMaxRows && bytes() <= limit_; }
  void add_row(std::span<const analysis::Cell> cells);
  void add_cell(const analysis::Cell& cell);
  [[nodiscard]] size_t bytes() const { return tables_.size() + texts_.size(); }

  uint64_t rows_ = 0;  // these two are of the table that is being added
  size_t limit_ = 0;
  std::string tables_;
  std::string texts_;
  std::unordered_map<std::string, size_t> places_;
};

}  // namespace warpglass::view
