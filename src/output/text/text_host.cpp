#include "output/text/text_host.h"

#include <fmt/format.h>

#include "analysis/host/host_report.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"
#include "output/text/tree_outline.h"

namespace warpglass::output {
namespace {

constexpr size_t kMaxOutlineRows = 60;
constexpr size_t kMaxHostListRows = 8;
constexpr uint32_t kMaxOutlineIndent = 24;

std::string time_or_dash(uint64_t ns) { return ns == 0 ? "-" : analysis::duration_text(ns); }

std::string function_and_line(std::string_view name, std::string_view file, uint32_t line,
                              size_t width) {
  const std::string place = analysis::source_text({std::string(line == 0 ? "" : file), line});
  const std::string tail = place.empty() ? "" : "  " + place;
  return analysis::short_name(name, std::max(width, tail.size() + 24) - tail.size()) + tail;
}

std::string outline_label(const OutlineRow& row, size_t width) {
  using Kind = analysis::HostNode::Kind;
  const analysis::HostNode& node = *row.node;
  std::string lead(std::min(row.indent, kMaxOutlineIndent), ' ');
  if (row.skipped != 0) lead += fmt::format("({} more) ", row.skipped);
  if (node.kind >= Kind::kKernel && node.kind <= Kind::kDevice) lead += "GPU: ";
  return lead + function_and_line(node.name, node.file, node.line,
                                  std::max(width, lead.size()) - lead.size());
}

void write_host_tree(const analysis::HostTree& tree, Sink& sink) {
  const std::vector<OutlineRow> rows = outline_of(tree, kMaxOutlineRows);
  if (rows.empty()) return;
  write_heading(sink, "From the host to the GPU");
  write_paragraph(sink,
                  "Times are with callees, and summed over threads. Blocked: in blocking calls. "
                  "GPU: of the work that was launched from there.");
  TextTable table({"CPU", "blocked", "GPU", "launches"});
  for (const OutlineRow& row : rows) {
    const analysis::HostTimes& times = row.node->total;
    table.add({time_or_dash(times.cpu_ns), time_or_dash(times.blocked_ns),
               time_or_dash(times.gpu_ns),
               times.launches == 0 ? "-" : analysis::count_text(times.launches)});
  }
  const size_t width = table.room_left();
  std::vector<std::string> labels;
  labels.reserve(rows.size());
  for (const OutlineRow& row : rows) labels.push_back(outline_label(row, width));
  table.add_column("<function, call site", labels);
  table.write(sink);
  write_omission(sink, tree.nodes.size() - rows.size(), "more node", "host_tree");
}

template <typename Row>
std::span<const Row> first_host_rows(const std::vector<Row>& rows) {
  return std::span(rows).first(std::min(rows.size(), kMaxHostListRows));
}

void write_host_functions(const analysis::HostReport& host, Sink& sink) {
  if (host.tree.total.samples == 0) return;
  write_heading(sink, "Host functions");
  TextTable table({"own CPU", "share", "with callees", "<module", "<function"});
  size_t shown = 0;
  for (const auto& [function, self, total] : first_host_rows(host.functions)) {
    if (self.samples == 0) break;
    ++shown;
    table.add(
        {time_or_dash(self.cpu_ns),
         analysis::percent_text(analysis::ratio(self.cpu_ns, host.tree.total.cpu_ns).value_or(0)),
         time_or_dash(total.cpu_ns), analysis::shortened(analysis::printable(function->module), 22),
         analysis::short_name(function->name, 42)});
  }
  table.write(sink);
  write_omission(sink, host.functions.size() - shown, "more function", "host_functions");
}

void write_host_threads(const analysis::HostReport& host, Sink& sink) {
  if (host.threads.empty()) return;
  write_heading(sink, "Host threads");
  TextTable table({"running", "no core", "blocked", "launches", "<cores", "process", "<thread"});
  const auto rows = first_host_rows(host.threads);
  for (const analysis::HostThreadRow& row : rows) {
    const profile::host::Thread& thread = *row.thread;
    const std::optional<uint32_t> rank = row.process->rank;
    table.add(
        {time_or_dash(thread.running_ns), time_or_dash(thread.waiting_ns),
         time_or_dash(thread.blocked_ns), analysis::count_text(row.work.launches),
         analysis::shortened(row.cores, 16),
         rank ? fmt::format("rank {}", *rank) : std::to_string(row.process->pid),
         fmt::format("{} {}", row.id, analysis::shortened(analysis::printable(thread.name), 20))});
  }
  table.write(sink);
  write_omission(sink, host.threads.size() - rows.size(), "more thread", "host_threads");
}

void write_blocking_calls(const analysis::HostReport& host, Sink& sink) {
  if (host.calls.empty()) return;
  write_heading(sink, "Blocking calls");
  write_paragraph(
      sink, fmt::format("Calls of {} or more. Those of threads that launch GPU work come first.",
                        analysis::duration_text(
                            host.host.recordings.begin()->second.run.shortest_call_ns)));
  TextTable table({"time", "calls", "longest", "<thread", "<call"});
  const auto rows = first_host_rows(host.calls);
  for (const analysis::BlockingCallRow& row : rows) {
    table.add({time_or_dash(row.total_ns), analysis::count_text(row.calls),
               time_or_dash(row.longest_ns), analysis::short_name(row.threads, 16),
               analysis::short_name(row.call, 26)});
  }
  const size_t width = table.room_left();
  std::vector<std::string> callers;
  for (const analysis::BlockingCallRow& row : rows) {
    callers.push_back(function_and_line(row.caller, row.file, row.line, width));
  }
  table.add_column("<called from", callers);
  table.write(sink);
  write_omission(sink, host.calls.size() - rows.size(), "more call site", "blocking_calls");
}

}  // namespace

void write_host(const analysis::Report& report, Sink& sink) {
  const auto& host = report.part<analysis::HostReport>();
  // The sections on Python's lines, operators and modules say more in less room.
  if (host.host.recordings.empty()) return;
  write_host_tree(host.tree, sink);
  write_host_functions(host, sink);
  write_host_threads(host, sink);
  write_blocking_calls(host, sink);
}

}  // namespace warpglass::output
