#include "analysis/timeline/interval_tables.h"
#include "analysis/timeline/summary.h"

namespace warpglass::analysis {
namespace {

using timeline::GapCause;
using timeline::NamedTotal;

Cell name_cell(const timeline::Timeline& model, timeline::NameId name) {
  return cell_if(name != 0, std::string_view(model.names[name]));
}

// A table with one row, or any number, for each item of a list.
template <typename Item, typename Rows>
Table table_over(const std::vector<Item>& items, std::string_view name,
                 std::vector<std::string_view> columns, Rows rows) {
  return {name, std::move(columns), [&items, rows](const RowVisitor& visit) {
            for (const Item& item : items) rows(item, visit);
          }};
}

Table kernel_times_table(const TimelineSummary& summary) {
  return table_over(
      summary.totals.kernels, "kernel_times",
      {"kernel", "label", "launches", "total_ns", "share", "mean_ns", "min_ns", "max_ns", "ranks",
       "rank_min_ns", "rank_mean_ns", "rank_max_ns", "slowest_rank", "slowest_process"},
      [&summary](const timeline::KernelTotal& kernel, const RowVisitor& visit) {
        const std::string& name = summary.model.names[kernel.name];
        const timeline::Times& times = kernel.times;
        const timeline::Times& ranks = kernel.over_ranks;
        visit({name, summary.labels.label(name), times.count, times.total_ns,
               cell_of(ratio(times.total_ns, summary.totals.all_kernels.total_ns)), times.mean_ns(),
               times.min_ns, times.max_ns, ranks.count, ranks.min_ns, ranks.mean_ns(), ranks.max_ns,
               timeline::rank_cell(*kernel.slowest), timeline::file_cell(*kernel.slowest)});
      });
}

std::vector<Table> named_tables(const timeline::Timeline& model, const timeline::Totals& totals) {
  const auto with_load = [&model](const NamedTotal& total, const RowVisitor& visit) {
    const timeline::Times& times = total.times;
    visit({model.names[total.name], name_cell(model, total.variant), kind_name(total.kind),
           times.count, times.total_ns, times.mean_ns(), times.min_ns, times.max_ns,
           total.load.launches, total.load.gpu_ns, total.load.other_threads_gpu_ns});
  };
  const auto with_bytes = [&model](const NamedTotal& total, const RowVisitor& visit) {
    const timeline::Times& times = total.times;
    visit({model.names[total.name], name_cell(model, total.variant), times.count, times.total_ns,
           times.mean_ns(), times.min_ns, times.max_ns, total.bytes});
  };
  return {
      table_over(totals.copies, "copies",
                 {"name", "memory", "count", "total_ns", "mean_ns", "min_ns", "max_ns", "bytes"},
                 with_bytes),
      table_over(totals.calls, "api_calls",
                 {"name", "calls", "total_ns", "mean_ns", "min_ns", "max_ns", "failures"},
                 [&model](const NamedTotal& total, const RowVisitor& visit) {
                   const timeline::Times& times = total.times;
                   visit({model.names[total.name], times.count, times.total_ns, times.mean_ns(),
                          times.min_ns, times.max_ns, total.failures});
                 }),
      table_over(totals.library_calls, "library_calls",
                 {"name", "library", "calls", "total_ns", "mean_ns", "launches", "gpu_ns"},
                 [&model](const NamedTotal& total, const RowVisitor& visit) {
                   visit({model.names[total.name], name_cell(model, total.variant),
                          total.times.count, total.times.total_ns, total.times.mean_ns(),
                          total.load.launches, total.load.gpu_ns});
                 }),
      table_over(totals.ranges, "nvtx_ranges",
                 {"name", "domain", "kind", "count", "total_ns", "mean_ns", "min_ns", "max_ns",
                  "launches", "gpu_ns", "other_threads_gpu_ns"},
                 with_load),
      table_over(totals.paging, "unified_memory",
                 {"name", "cause", "count", "total_ns", "bytes", "faults"},
                 [&model](const NamedTotal& total, const RowVisitor& visit) {
                   visit({model.names[total.name], name_cell(model, total.variant),
                          total.times.count, total.times.total_ns, total.bytes, total.faults});
                 }),
      table_over(totals.overheads, "overheads", {"name", "count", "total_ns"},
                 [&model](const NamedTotal& total, const RowVisitor& visit) {
                   visit({model.names[total.name], total.times.count, total.times.total_ns});
                 })};
}

Table gpus_table(const TimelineSummary& summary) {
  return table_over(
      summary.uses.gpus, "gpus",
      {"gpu", "host", "ordinal", "device", "uuid", "processes", "start_ns", "end_ns", "busy_ns",
       "kernel_ns", "busy_share", "steady_busy_share", "start_up_idle_ns", "recording_idle_ns",
       "host_idle_ns", "sync_idle_ns", "launch_idle_ns", "other_idle_ns"},
      [&summary](const timeline::GpuUse& use, const RowVisitor& visit) {
        const auto id = static_cast<uint64_t>(&use - summary.uses.gpus.data());
        const timeline::Gpu& gpu = summary.model.gpus[id];
        const bool used = use.processes != 0;
        const auto known = [&](Cell cell) { return summary.has_every_kernel ? cell : Cell(); };
        visit({id, gpu.host, gpu.ordinal, gpu.name, gpu.uuid, use.processes,
               cell_if(used, use.span.start_ns), cell_if(used, use.span.end_ns), use.busy_ns,
               use.kernel_ns, known(cell_of(ratio(use.busy_ns, use.span.duration_ns()))),
               known(cell_of(ratio(use.busy_ns, use.steady_ns()))),
               known(use.idle(GapCause::kStartUp)), known(use.idle(GapCause::kRecording)),
               known(use.idle(GapCause::kHost)), known(use.idle(GapCause::kSync)),
               known(use.idle(GapCause::kLaunch)), known(use.idle(GapCause::kOther))});
      });
}

Table processes_table(const timeline::Totals& totals) {
  return table_over(
      totals.processes, "processes",
      {"process", "rank", "host", "pid", "start_ns", "end_ns", "launches", "kernel_ns", "copy_ns",
       "calls", "peak_device_bytes"},
      [](const timeline::ProcessTotal& total, const RowVisitor& visit) {
        const timeline::Process& process = *total.process;
        visit({timeline::file_cell(process), timeline::rank_cell(process), process.host,
               process.pid, process.start_ns, process.end_ns, total.kernels.count,
               total.kernels.total_ns, total.copy_ns, total.calls,
               cell_if(!process.lacks_allocations, total.peak_device_bytes)});
      });
}

Table idle_gaps_table(const TimelineSummary& summary) {
  return table_over(
      summary.uses.long_gaps, "idle_gaps",
      {"gpu", "start_ns", "duration_ns", "cause", "process", "thread", "range", "call",
       "in_calls_ns", "after_call", "next", "recording_ns"},
      [&summary](const timeline::Gap& gap, const RowVisitor& visit) {
        if (!summary.has_every_kernel) return;
        const timeline::Timeline& model = summary.model;
        const timeline::HostDoing& doing = summary.doings[&gap - summary.uses.long_gaps.data()];
        visit({gap.gpu, gap.start_ns, gap.duration_ns(), cause_name(gap.cause),
               timeline::file_cell(*gap.process), timeline::id_cell(doing.thread),
               name_cell(model, doing.range), name_cell(model, doing.call), doing.in_calls_ns,
               name_cell(model, gap.wait != nullptr ? gap.wait->name : 0),
               model.names[gap.next->name], gap.recording_ns});
      });
}

}  // namespace

std::vector<Table> TimelineSummary::tables() const {
  std::vector<Table> tables = named_tables(model, totals);
  tables.insert(tables.begin(), kernel_times_table(*this));
  tables.push_back(
      table_over(totals.graphs, "graphs", {"process", "graph", "launches", "nodes", "gpu_ns"},
                 [](const timeline::GraphTotal& graph, const RowVisitor& visit) {
                   visit({timeline::file_cell(*graph.process), graph.graph, graph.launches,
                          cell_if(!graph.nodes.empty(), graph.nodes.size()), graph.gpu_ns});
                 }));
  tables.push_back(gpus_table(*this));
  tables.push_back(processes_table(totals));
  return tables;
}

std::vector<Table> TimelineSummary::long_tables() const {
  return {
      idle_gaps_table(*this),
      table_over(totals.kernels, "rank_kernel_times",
                 {"kernel", "rank", "process", "host", "launches", "total_ns", "min_ns", "max_ns"},
                 [this](const timeline::KernelTotal& kernel, const RowVisitor& visit) {
                   for (const auto& [process, times] : kernel.ranks) {
                     visit({model.names[kernel.name], timeline::rank_cell(*process),
                            timeline::file_cell(*process), process->host, times.count,
                            times.total_ns, times.min_ns, times.max_ns});
                   }
                 }),
      table_over(
          totals.graphs, "graph_nodes",
          {"process", "graph", "node", "kind", "name", "launches", "total_ns", "min_ns", "max_ns"},
          [this](const timeline::GraphTotal& graph, const RowVisitor& visit) {
            for (const timeline::NodeTotal& node : graph.nodes) {
              visit({timeline::file_cell(*graph.process), graph.graph, node.node,
                     kind_name(node.kind), model.names[node.name], node.times.count,
                     node.times.total_ns, node.times.min_ns, node.times.max_ns});
            }
          }),
      timeline::allocations_table(model)};
}

}  // namespace warpglass::analysis
