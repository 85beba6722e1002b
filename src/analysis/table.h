#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

namespace warpglass::analysis {

// std::monostate is an unknown value. Text stays valid only while its row is being visited.
using Cell = std::variant<std::monostate, bool, uint64_t, double, std::string_view>;
using RowVisitor = std::function<void(std::initializer_list<Cell>)>;

// An analysis's rows, in the form that every export takes. The rows are made on demand, so a table
// may be larger than memory; it refers to the data that it was made from.
struct Table {
  std::string_view name;
  std::vector<std::string_view> columns;
  std::function<void(const RowVisitor&)> for_each_row;
};

template <typename T>
Cell cell_if(bool known, const T& value) {
  return known ? Cell(value) : Cell();
}

template <typename T>
Cell cell_of(const std::optional<T>& value) {
  return value ? Cell(*value) : Cell();
}

inline std::optional<double> ratio(uint64_t part, uint64_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace warpglass::analysis
