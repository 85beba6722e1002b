#pragma once

#include <concepts>
#include <optional>

#include "analysis/table.h"

// A table is declared once, and the JSON, the CSV, the SQL schema, the viewer's types and the
// reference are made from that. A file's function gives its tables, and has a line in tables.cpp:
//
//   std::vector<Table> loss_tables(const Report& report) {
//     return {declare_table<LossRow>(
//         {"losses", "It has a row for each thing that is missing.", {"kind"}},
//         {COLUMN(kind, row.kind, "This names what is missing."),
//          COLUMN_IF(count, row.count != 0, row.count, "It happened this many times.")},
//         [&report](auto add) { add.all(report.losses()); })};
//   }
//
// The type of a column is that of its expression, in which `row` is the row. Only the last function
// may ask the report for anything, so that an analysis runs only if its rows are wanted.

#define COLUMN(name, value, meaning)                           \
  ::warpglass::analysis::ColumnDeclaration(                    \
      #name, meaning, [](const auto& row, std::string& kept) { \
        return ::warpglass::analysis::cell_value(value, kept); \
      })

// The value is unknown, and is not evaluated, unless the condition holds.
#define COLUMN_IF(name, condition, value, meaning)                                         \
  ::warpglass::analysis::ColumnDeclaration(                                                \
      #name, meaning, [](const auto& row, std::string& kept) {                             \
        return (condition) ? std::optional(::warpglass::analysis::cell_value(value, kept)) \
                           : std::nullopt;                                                 \
      })

namespace warpglass::analysis {

// Gives one of Cell's alternatives, or an optional of one.
template <typename T>
auto cell_value(T&& value, std::string& kept) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::same_as<Plain, bool> || std::same_as<Plain, double>) {
    return value;
  } else if constexpr (std::unsigned_integral<Plain>) {
    return uint64_t{value};
  } else if constexpr (std::same_as<T, std::string>) {
    return std::string_view(kept = std::forward<T>(value));
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    return std::string_view(value);
  } else {
    return value ? std::optional(cell_value(*std::forward<T>(value), kept)) : std::nullopt;
  }
}

template <typename T>
void set_cell(Cell& cell, const T& value) {
  cell.emplace<T>(value);
}

template <typename T>
void set_cell(Cell& cell, const std::optional<T>& value) {
  value ? set_cell(cell, *value) : set_cell(cell, std::monostate());
}

// It fits any type of row for which its expression compiles, so tables can share it.
template <typename Getter>
struct ColumnDeclaration {
  constexpr ColumnDeclaration(std::string_view name, std::string_view meaning, Getter /*getter*/)
      : name(name), meaning(meaning) {}

  // For a column whose name does not end in its unit.
  [[nodiscard]] constexpr ColumnDeclaration in(std::string_view own_unit) const {
    ColumnDeclaration copy = *this;
    copy.unit = own_unit;
    return copy;
  }

  std::string_view name, meaning, unit;
};

template <typename Row>
struct ColumnOf : Column {
  template <typename Getter>
  ColumnOf(const ColumnDeclaration<Getter>& column)
      : Column{column.name, column.meaning,
               column.unit.empty() ? unit_in_name(column.name) : column.unit} {
    using Value = std::invoke_result_t<Getter, const Row&, std::string&>;
    using Optional = decltype(std::optional(Value()));
    type = static_cast<ColumnType>(Cell(typename Optional::value_type()).index());
    may_be_unknown = std::same_as<Value, Optional>;
    fill = [](const void* row, Cell& cell, std::string& kept) {
      set_cell(cell, Getter()(*static_cast<const Row*>(row), kept));
    };
  }
};

// Takes the rows of a table, one after another.
template <typename Row>
struct RowAdder {
  const std::function<void(const void*)>& visit;

  void operator()(const Row& row) const { visit(&row); }
  void all(const auto& rows) const {
    for (const Row& row : rows) visit(&row);
  }
};

// `make_rows` is called with a RowAdder<Row>, each time that the table is read.
template <typename Row>
Table::Rows rows_by(const auto& make_rows) {
  return [make_rows](const std::function<void(const void*)>& visit) {
    make_rows(RowAdder<Row>{visit});
  };
}

template <typename Row>
Table declare_table(TableHead head, const std::vector<ColumnOf<Row>>& columns,
                    const auto& make_rows) {
  return {std::move(head), {columns.begin(), columns.end()}, rows_by<Row>(make_rows)};
}

// The row of many tables: one item of a kernel, which `row->` reaches.
template <typename Item>
struct OfKernel {
  std::string_view kernel;
  const Item& item;
  uint64_t id = 0;  // of the launch configuration, in the tables that have one

  const Item* operator->() const { return &item; }
};

constexpr auto kKernelColumn = COLUMN(kernel, row.kernel, "The kernel has this full name.");
constexpr auto kConfigurationColumn =
    COLUMN(id, row.id, "This row of `verdicts` describes the launch configuration.");

}  // namespace warpglass::analysis
