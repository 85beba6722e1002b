#include "collect/live/made_run.h"

#include <fmt/ranges.h>

#include "analysis/tables.h"
#include "base/error.h"
#include "format/timeline/codec.h"
#include "output/text/text.h"

namespace warpglass::test {
namespace {

using format::ChunkType;

format::timeline::NameId add_name(MadeProcess& process, const std::string& name) {
  process.definitions.names.push_back(name);
  return process.definitions.names.size();
}

void write_process(const std::string& path, uint32_t pid, const MadeProcess& process) {
  format::ChunkWriter file(path);
  file.write(ChunkType::kProcess,
             encode(format::Process{.host = "node", .pid = pid, .task = format::Task::kTimeline}));
  file.write(ChunkType::kTimelineWindow,
             encode(format::timeline::Window{kRunStart, 4 * kRunStart}));
  file.write(ChunkType::kTimelineDefinitions, encode(process.definitions));
  file.write(ChunkType::kTimelineBatch, encode(process.batch), time_bounds(process.batch));
  for (const auto& [type, payload] : process.output.chunks) file.write(type, payload);
  for (const format::Loss& loss : process.output.losses) file.write(ChunkType::kLoss, encode(loss));
  file.write(ChunkType::kEnd, {});
}

std::string cell_text(const analysis::Cell& cell) {
  if (const auto* const number = std::get_if<double>(&cell)) return fmt::format("{:.0f}", *number);
  if (const auto* const count = std::get_if<uint64_t>(&cell)) return std::to_string(*count);
  const auto* const text = std::get_if<std::string_view>(&cell);
  return std::string(text != nullptr ? *text : "-");
}

}  // namespace

void KeptOutput::write(ChunkType type, ByteView payload, format::TimeBounds /*times*/) {
  const std::lock_guard lock(mutex_);
  chunks.emplace_back(type, Bytes(payload.begin(), payload.end()));
  written_.notify_all();
}

void KeptOutput::wait_for_chunks(size_t count) {
  std::unique_lock lock(mutex_);
  ASSERT_TRUE(
      written_.wait_for(lock, std::chrono::minutes(1), [&] { return chunks.size() >= count; }));
}

void MadeProcess::add_kernel(const std::string& name, uint64_t start_ns, uint64_t end_ns,
                             uint32_t stream) {
  batch.kernels.push_back(
      {{.start_ns = kRunStart + start_ns, .end_ns = kRunStart + end_ns, .stream = stream},
       add_name(*this, name),
       {13200, 1, 1},
       {256, 1, 1},
       32});
}

void MadeProcess::add_copy(uint64_t bytes, uint64_t start_ns, uint64_t end_ns) {
  batch.copies.push_back(
      {{.start_ns = kRunStart + start_ns, .end_ns = kRunStart + end_ns, .stream = 9}, bytes});
}

void MadeProcess::add_range(const std::string& name, uint64_t start_ns, uint64_t end_ns) {
  batch.ranges.push_back({.start_ns = kRunStart + start_ns,
                          .end_ns = kRunStart + end_ns,
                          .name = add_name(*this, name),
                          .thread = 1});
}

MadeRun::MadeRun(const std::vector<const MadeProcess*>& processes) {
  for (uint32_t pid = 1; pid <= processes.size(); ++pid) {
    write_process(folder_ / fmt::format("node-{}.wgc", pid), pid, *processes[pid - 1]);
  }
  report_.emplace(folder_.path());
}

std::vector<std::string> MadeRun::rows(std::string_view table,
                                       const std::vector<std::string_view>& columns) const {
  for (const analysis::Table& each : report_tables(*report_)) {
    if (each.name != table) continue;
    std::vector<std::string> rows;
    each.for_each_row([&](std::span<const analysis::Cell> cells) {
      ASSERT_EQ(cells.size(), each.columns.size());
      std::vector<std::string> texts;
      for (const std::string_view column : columns) {
        const auto found = std::ranges::find(each.columns, column, &analysis::Column::name);
        ASSERT_NE(found, each.columns.end()) << column;
        texts.push_back(cell_text(cells.begin()[found - each.columns.begin()]));
      }
      rows.push_back(fmt::format("{}", fmt::join(texts, " ")));
    });
    return rows;
  }
  fail("there is no table {}", table);
}

std::string MadeRun::text() const {
  const ScratchFolder folder;
  output::Sink sink(folder / "report.txt");
  output::write_text(*report_, sink);
  sink.finish();
  const Bytes bytes = read_file(folder / "report.txt");
  return {bytes.begin(), bytes.end()};
}

}  // namespace warpglass::test
