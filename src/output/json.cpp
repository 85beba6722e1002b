#include "output/json.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "analysis/tables.h"
#include "output/text_cache.h"

// The text is written as it is made: a document in memory would take gigabytes for a program with
// millions of launches.
namespace warpglass::output {
namespace {

constexpr int kSchema = 1;

// Writes the members of one column.
class JsonColumn {
 public:
  JsonColumn(std::string_view name, bool is_first, Sink& sink)
      : key_((is_first ? "" : ",") + json_string(name) + ":"), sink_(sink) {}

  void write(const analysis::Cell& cell) {
    sink_.write(key_);
    std::visit(*this, cell);
  }

  void operator()(std::monostate /*unknown*/) { sink_.write("null"); }
  void operator()(bool value) { sink_.write(value ? "true" : "false"); }

  void operator()(uint64_t value) { sink_.write_number(value); }

  void operator()(double value) {
    sink_.write(std::isfinite(value) ? fmt::to_string(value) : "null");
  }

  void operator()(std::string_view text) { sink_.write(strings_.converted(text, json_string)); }

 private:
  std::string key_;
  Sink& sink_;
  TextCache strings_;
};

}  // namespace

std::string json_string(std::string_view text) {
  constexpr bool kOnlyAscii = true;  // which also keeps control characters from a terminal
  return nlohmann::json(text).dump(-1, ' ', kOnlyAscii, nlohmann::json::error_handler_t::replace);
}

namespace {

void write_json_rows(const analysis::Table& table, const char* first_start, const char* later_start,
                     const char* end, Sink& sink) {
  std::vector<JsonColumn> columns;
  columns.reserve(table.columns.size());
  for (const analysis::Column& column : table.columns) {
    columns.emplace_back(column.name, columns.empty(), sink);
  }
  table.for_each_row([&](std::span<const analysis::Cell> cells) {
    sink.write(std::exchange(first_start, later_start));
    size_t column = 0;
    for (const analysis::Cell& cell : cells) columns.at(column++).write(cell);
    sink.write(end);
  });
}

}  // namespace

void write_json_table(const analysis::Table& table, Sink& sink) {
  sink.write(json_string(table.name) + ":[");
  write_json_rows(table, "\n{", ",\n{", "}", sink);
  sink.write("]");
}

void write_json_lines(const analysis::Table& table, Sink& sink) {
  write_json_rows(table, "{", "{", "}\n", sink);
}

void write_json_schema(Sink& sink) {
  constexpr std::array kTypes{"", "boolean", "integer", "real", "text"};
  const analysis::Report empty;
  nlohmann::ordered_json tables;
  for (const analysis::Table& table : report_tables(empty)) {
    for (const analysis::Column& column : table.columns) {
      tables[std::string(table.name)].push_back(
          {{"name", column.name},
           {"type", kTypes.at(static_cast<size_t>(column.type))},
           {"unit", column.unit},
           {"meaning", column.meaning}});
    }
  }
  sink.write(tables.dump(1) + "\n");
}

void write_json_tables(const std::vector<analysis::Table>& tables, Sink& sink) {
  sink.write("{");
  const char* separator = "\n";
  for (const analysis::Table& table : tables) {
    sink.write(std::exchange(separator, ",\n"));
    write_json_table(table, sink);
  }
  sink.write("}");
}

void write_json(const analysis::Report& report, Sink& sink) {
  sink.write(fmt::format("{{\"schema\":{},\"complete\":{},\n\"notes\":[", kSchema,
                         analysis::is_complete(report.losses())));
  const char* separator = "\n";
  for (const auto* notes : {&report.scope(), &report.method()}) {
    for (const std::string& note : *notes) {
      sink.write(std::exchange(separator, ",\n") + json_string(note));
    }
  }
  sink.write("],\n");
  std::vector<analysis::Table> tables = report_tables(report, analysis::Reach::kJsonTables);
  while (tables.front().reach == analysis::Reach::kJsonTop) {
    write_json_table(tables.front(), sink);
    sink.write(",\n");
    tables.erase(tables.begin());
  }
  sink.write("\"tables\":");
  write_json_tables(tables, sink);
  sink.write("}\n");
}

}  // namespace warpglass::output
