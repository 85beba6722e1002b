#include "analysis/table.h"

namespace warpglass::analysis {
namespace {

class RowCells {
 public:
  explicit RowCells(const std::vector<Column>& columns)
      : columns_(columns), cells_(columns.size()), texts_(columns.size()) {}

  std::span<const Cell> of(const void* row) {
    for (size_t at = 0; at < cells_.size(); ++at) columns_[at].fill(row, cells_[at], texts_[at]);
    return cells_;
  }

 private:
  const std::vector<Column>& columns_;
  std::vector<Cell> cells_;
  std::vector<std::string> texts_;
};

}  // namespace

void Table::for_each_row(const Visitor& visit) const {
  RowCells cells(columns);
  for (const Rows* each : {&bulk_rows, &rows}) {
    if (*each) (*each)([&](const void* row) { visit(cells.of(row)); });
  }
}

uint64_t Table::for_rows_that_fit(const std::function<bool()>& has_room,
                                  const Visitor& visit) const {
  RowCells cells(columns);
  uint64_t count = 0;
  for (const Rows* each : {&rows, &bulk_rows}) {
    if (!*each) continue;
    (*each)([&](const void* row) {
      ++count;
      if (has_room()) visit(cells.of(row));
    });
  }
  return count;
}

std::string_view unit_in_name(std::string_view column) {
  constexpr std::pair<std::string_view, std::string_view> kUnits[] = {
      {"_ns", "ns"}, {"bytes", "bytes"}, {"_pct", "%"},   {"share", "share of 1"},
      {"_j", "J"},   {"_w", "W"},        {"_mhz", "MHz"}, {"_c", "°C"}};
  for (const auto& [ending, unit] : kUnits) {
    if (column.ends_with(ending)) return unit;
  }
  return "";
}

}  // namespace warpglass::analysis
