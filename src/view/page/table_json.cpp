#include "view/page/table_json.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "output/json.h"

namespace warpglass::view {

void TableJson::add(const analysis::Table& table, Rows rows) {
  // Half of what is left, so that later tables get some.
  const size_t limit =
      bytes() + std::min(kMaxTableBytes, (kMaxBytes - std::min(bytes(), kMaxBytes)) / 2);
  tables_ += fmt::format("{}{}:{{\"columns\":[", tables_.empty() ? "" : ",",
                         output::json_string(table.name));
  const char* separator = "";
  for (const std::string_view column : table.columns) {
    tables_ += std::exchange(separator, ",") + output::json_string(column);
  }
  tables_ += "],\"rows\":[";
  uint64_t total = 0;
  table.for_each_row([&](std::initializer_list<analysis::Cell> cells) {
    ++total;
    if (rows == Rows::kThatFit && (total > kMaxRows || bytes() > limit)) return;
    separator = total == 1 ? "[" : ",[";
    for (const analysis::Cell& cell : cells) {
      tables_ += std::exchange(separator, ",");
      add_cell(cell);
    }
    tables_ += ']';
  });
  tables_ += fmt::format("],\"total\":{}}}", total);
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
