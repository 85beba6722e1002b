#include "analysis/source/helpers.h"

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "base/error.h"
#include "format/chunk_file.h"

namespace warpglass::test {

std::string read_text(const std::string& path) {
  const Bytes bytes = read_file(path);
  return {bytes.begin(), bytes.end()};
}

std::vector<std::string> lines_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t found = text.find(before);
  if (found == std::string::npos) return "";
  const size_t first = found + before.size();
  return text.substr(first, text.find(after, first) - first);
}

const Assembled& resources_cubin(uint32_t sm) {
  static const ScratchFolder folder;
  static std::map<uint32_t, Assembled> cubins;
  Assembled& cubin = cubins[sm];
  if (!cubin.path.empty()) return cubin;
  cubin.path = folder / fmt::format("{}.cubin", sm);
  const Captured run = run_captured({{PTXAS, "-v", "-lineinfo", fmt::format("-arch=sm_{}", sm),
                                      image("resources.ptx"), "-o", cubin.path}});
  if (run.status.code != 0) fail("ptxas: {}", run.err);
  cubin.log = run.err;
  return cubin;
}

void write_sampled_process(const std::filesystem::path& file, const Bytes& cubin,
                           const std::string& kernel,
                           const std::vector<format::InstructionSamples>& instructions) {
  using format::ChunkType;
  format::ChunkWriter writer(file);
  writer.write(ChunkType::kProcess, format::encode(format::Process{"test", "host", 1, {"app"}}));
  writer.write(ChunkType::kContext, format::encode(format::Context{1, "Test GPU", 90, 1, {}}));
  writer.write(ChunkType::kCubin, format::encode(format::SampledCubin{7, cubin}));
  writer.write(ChunkType::kSamples, format::encode(format::Samples{kernel, 7, 1, 0, instructions}));
  writer.write(ChunkType::kEnd, {});
}

std::vector<Row> rows_of(const std::vector<analysis::Table>& tables, std::string_view name) {
  const auto as_text = [](const auto& value) -> std::string {
    if constexpr (std::is_same_v<decltype(value), const std::monostate&>) {
      return "null";
    } else {
      return fmt::format("{}", value);
    }
  };
  std::vector<Row> rows;
  for (const analysis::Table& table : tables) {
    if (table.name != name) continue;
    table.for_each_row([&](std::span<const analysis::Cell> cells) {
      ASSERT_EQ(cells.size(), table.columns.size());
      Row& row = rows.emplace_back();
      auto column = table.columns.begin();
      for (const analysis::Cell& cell : cells)
        row[std::string(column++->name)] = std::visit(as_text, cell);
    });
  }
  return rows;
}

std::vector<Row> rows_of(const std::string& json, const std::string& name) {
  const auto document = nlohmann::json::parse(json);
  std::vector<Row> rows;
  for (const auto& object : document.at("tables").at(name)) {
    Row& row = rows.emplace_back();
    for (const auto& [column, cell] : object.items()) {
      row[column] = cell.is_string() ? cell.get<std::string>() : cell.dump();
    }
  }
  return rows;
}

Row row_with(const std::vector<Row>& rows, const Row& cells) {
  std::vector<Row> found;
  for (const Row& row : rows) {
    if (std::includes(row.begin(), row.end(), cells.begin(), cells.end())) found.push_back(row);
  }
  if (found.size() != 1) fail("{} rows have {}", found.size(), testing::PrintToString(cells));
  return found[0];
}

Captured run_warpglass(std::vector<std::string> arguments,
                       const std::map<std::string, std::string>& environment) {
  arguments.insert(arguments.begin(), WARPGLASS_PROGRAM);
  return run_captured({arguments, environment});
}

Bytes damaged(Bytes bytes, uint32_t seed) {
  std::mt19937 random(seed);
  for (uint32_t changes = 1 + random() % 8; changes > 0; --changes) {
    // Tables stand at both ends of these files.
    const size_t near = random() % std::min<size_t>(bytes.size(), 3000);
    const std::array<size_t, 3> places{near, bytes.size() - 1 - near, random() % bytes.size()};
    bytes[places[random() % 3]] = random() % 2 == 0 ? 0xff : random();
  }
  if (random() % 8 == 0) bytes.resize(random() % bytes.size());
  return bytes;
}

}  // namespace warpglass::test
