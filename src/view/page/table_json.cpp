#include "view/page/table_json.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "output/json.h"

namespace warpglass::view {

namespace {

std::string json_strings(const auto& texts) {
  std::string list;
  for (const auto& text : texts) list += (list.empty() ? "" : ",") + output::json_string(text);
  return "[" + list + "]";
}

}  // namespace

void TableJson::add(const PageRows& table, Rows rows) {
  start(table.name, table.columns);
  uint64_t total = 0;
  table.for_each_row([&](std::initializer_list<analysis::Cell> cells) {
    ++total;
    if (rows == Rows::kAll || has_room()) add_row(cells);
  });
  tables_ += fmt::format("],\"total\":{}}}", total);
}

void TableJson::add_table(const analysis::Table& table) {
  std::vector<std::string_view> names;
  std::vector<std::string> help;
  for (const analysis::Column& column : table.columns) {
    names.push_back(column.name);
    help.emplace_back(column.meaning);
    if (!column.unit.empty()) help.back() += fmt::format(" Unit: {}.", column.unit);
  }
  start(table.name, names);
  const uint64_t total = table.for_rows_that_fit([this] { return has_room(); },
                                                 [this](auto cells) { add_row(cells); });
  tables_ += fmt::format("],\"total\":{}", total);
  if (total != 0) {
    tables_ += fmt::format(",\"meaning\":{},\"help\":{}", output::json_string(table.meaning),
                           json_strings(help));
  }
  tables_ += '}';
}

void TableJson::start(std::string_view name, const std::vector<std::string_view>& columns) {
  // Half of what is left, so that later tables get some.
  limit_ = bytes() + std::min(kMaxTableBytes, (kMaxBytes - std::min(bytes(), kMaxBytes)) / 2);
  rows_ = 0;
  tables_ += fmt::format("{}{}:{{\"columns\":{},\"rows\":[", tables_.empty() ? "" : ",",
                         output::json_string(name), json_strings(columns));
}

void TableJson::add_row(std::span<const analysis::Cell> cells) {
  const char* separator = ++rows_ == 1 ? "[" : ",[";
  for (const analysis::Cell& cell : cells) {
    tables_ += std::exchange(separator, ",");
    add_cell(cell);
  }
  tables_ += ']';
}

void TableJson::add_cell(const analysis::Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    const auto [known, is_new] = places_.try_emplace(std::string(*text), places_.size());
    if (is_new) texts_ += (texts_.empty() ? "" : ",") + output::json_string(*text);
    tables_ += fmt::format("\"{}\"", known->second);
  } else if (const auto* whole = std::get_if<uint64_t>(&cell)) {
    tables_ += fmt::to_string(*whole);
  } else if (const auto* truth = std::get_if<bool>(&cell)) {
    tables_ += fmt::to_string(*truth);
  } else {
    const auto* real = std::get_if<double>(&cell);
    tables_ += real != nullptr && std::isfinite(*real) ? fmt::to_string(*real) : "null";
  }
}

std::string TableJson::text() const {
  return fmt::format("{{\"tables\":{{{}}},\"texts\":[{}]}}", tables_, texts_);
}

}  // namespace warpglass::view
