#pragma once

#include <string>
#include <unordered_map>

#include "analysis/table.h"

namespace warpglass::view {

// Tables as the page takes them (viewer/src/data/tables.ts):
//   {"tables": {NAME: {"columns": [...], "rows": [[...]], "total": N}}, "texts": [...]}
// A text cell is the place of its text in "texts", in quotes, since names are long and repeat.
// A table with more rows than fit gives its first ones.
class TableJson {
 public:
  static constexpr uint64_t kMaxRows = 100'000;
  static constexpr size_t kMaxTableBytes = size_t{8} << 20;
  static constexpr size_t kMaxBytes = size_t{30} << 20;

  enum class Rows : uint8_t { kThatFit, kAll };
  void add(const analysis::Table& table, Rows rows = Rows::kThatFit);
  [[nodiscard]] bool has_text(const std::string& text) const { return places_.contains(text); }
  [[nodiscard]] std::string text() const;

 private:
  void add_cell(const analysis::Cell& cell);
  [[nodiscard]] size_t bytes() const { return tables_.size() + texts_.size(); }

  std::string tables_;
  std::string texts_;
  std::unordered_map<std::string, size_t> places_;
};

}  // namespace warpglass::view
