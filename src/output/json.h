#pragma once

#include "analysis/report.h"
#include "analysis/table.h"
#include "output/sink.h"

namespace warpglass::output {

// The report as one JSON object in ASCII, with a line for each row. See docs/reference/report.md.
void write_json(const analysis::Report& report, Sink& sink);

// Quoted and escaped, in ASCII.
std::string json_string(std::string_view text);
// One member of an object: "name":[{row},...].
void write_json_table(const analysis::Table& table, Sink& sink);
// Each row as an object on a line of its own.
void write_json_lines(const analysis::Table& table, Sink& sink);
// The columns of all tables, by the tables' names.
void write_json_schema(Sink& sink);
// An object with such a member for each table.
void write_json_tables(const std::vector<analysis::Table>& tables, Sink& sink);

}  // namespace warpglass::output
