#include "output/export/csv.h"

#include <fmt/format.h>

#include <ranges>

#include "analysis/wording.h"
#include "output/text_cache.h"

namespace warpglass::output {
namespace {

std::string field_of(std::string_view raw, bool for_terminal) {
  std::string text = for_terminal ? analysis::printable(raw) : analysis::valid_utf8(raw);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// Writes the fields of one column.
class CsvColumn {
 public:
  explicit CsvColumn(Sink& sink) : sink_(sink), for_terminal_(sink.is_terminal()) {}

  void operator()(std::monostate /*unknown*/) {}
  void operator()(bool value) { sink_.write(value ? "true" : "false"); }
  void operator()(double value) { sink_.write(fmt::to_string(value)); }

  void operator()(uint64_t value) { sink_.write_number(value); }

  void operator()(std::string_view text) {
    sink_.write(fields_.converted(text, [this](auto raw) { return field_of(raw, for_terminal_); }));
  }

 private:
  Sink& sink_;
  bool for_terminal_;
  TextCache fields_;
};

}  // namespace

void write_csv(const analysis::Table& table, Sink& sink) {
  std::vector<CsvColumn> columns(table.columns.size(), CsvColumn(sink));
  const auto write_row = [&](const auto& cells) {
    size_t column = 0;
    for (const analysis::Cell cell : cells) {
      if (column != 0) sink.write(",");
      std::visit(columns.at(column++), cell);
    }
    sink.write("\r\n");
  };
  write_row(std::views::transform(table.columns, &analysis::Column::name));
  table.for_each_row(write_row);
}

}  // namespace warpglass::output
