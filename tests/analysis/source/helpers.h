#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "analysis/table.h"
#include "base/files.h"
#include "base/process.h"
#include "format/measurement_records.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

constexpr const char* kExampleRecording = PROJECT_FOLDER "/examples/recordings/transport.wgp";
constexpr const char* kNcuRaw = PROJECT_FOLDER "/tests/rules/fixtures/ncu-raw.csv";

inline std::string image(const std::string& name) { return SOURCE_IMAGES "/" + name; }

std::string read_text(const std::string& path);
std::vector<std::string> lines_of(const std::string& text);
// What stands in `text` after `before`, up to `after`.
std::string between(const std::string& text, const std::string& before, const std::string& after);

struct Assembled {
  std::string path;
  std::string log;  // of ptxas -v
};
// kernels/resources.cu for that architecture, with lines.
const Assembled& resources_cubin(uint32_t sm);

// Adds a process that sampled one launch of a kernel to the profile.
void write_sampled_process(const std::filesystem::path& file, const Bytes& cubin,
                           const std::string& kernel,
                           const std::vector<format::InstructionSamples>& instructions);

// Each cell as text; an unknown one is "null".
using Row = std::map<std::string, std::string>;
std::vector<Row> rows_of(const std::vector<analysis::Table>& tables, std::string_view name);
// Of a table in what `--json` printed.
std::vector<Row> rows_of(const std::string& json, const std::string& name);
// The only row that has these cells.
Row row_with(const std::vector<Row>& rows, const Row& cells);

Captured run_warpglass(std::vector<std::string> arguments,
                       const std::map<std::string, std::string>& environment = {});

// A few bytes changed, and now and then the end cut off.
Bytes damaged(Bytes bytes, uint32_t seed);

}  // namespace warpglass::test
