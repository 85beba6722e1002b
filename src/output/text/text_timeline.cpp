#include "output/text/text_timeline.h"

#include <fmt/ranges.h>

#include <set>

#include "analysis/job/communication.h"
#include "analysis/timeline/summary.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace timeline_text {
namespace {

using analysis::count_text, analysis::counted, analysis::duration_text, analysis::printable,
    analysis::shortened, analysis::size_text, analysis::TimelineSummary;
using analysis::timeline::GapCause, analysis::timeline::GpuUse, analysis::timeline::KernelTotal,
    analysis::timeline::NamedTotal, analysis::timeline::Process, analysis::timeline::Timeline;
using Row = std::vector<std::string>;

constexpr size_t kMaxKernels = 12;
constexpr size_t kMaxRanges = 10;

std::string time_or_dash(uint64_t ns) { return ns == 0 ? "-" : duration_text(ns); }

std::string rank_text(const Process& process) {
  return process.rank ? std::to_string(*process.rank) : fmt::format("pid {}", process.pid);
}

void write_kernel_listing(const TimelineSummary& summary, const Listing& listing,
                          const std::function<Row(const KernelTotal&)>& make_row, Sink& sink) {
  const std::vector<KernelTotal>& kernels = summary.totals.kernels;
  const auto labels = [&](size_t shown, size_t width) {
    std::vector<std::string_view> names(shown);
    for (size_t i = 0; i < shown; ++i) names[i] = summary.model.names[kernels[i].name];
    return summary.labels.labels(names, width);
  };
  listing.write(
      kernels.size(), [&](size_t i) { return make_row(kernels[i]); }, labels, sink);
}

std::string with_variant(const Timeline& model, const NamedTotal& total) {
  const std::string& name = model.names[total.name];
  return total.variant == 0 ? name : fmt::format("{} ({})", name, model.names[total.variant]);
}

std::string where_text(const TimelineSummary& summary) {
  std::set<std::string_view> hosts;
  std::set<uint32_t> ranks;
  size_t processes = 0;
  for (const Process& process : summary.model.processes) {
    if (process.file == analysis::timeline::kNone) continue;
    ++processes;
    hosts.insert(process.host);
    if (process.rank) ranks.insert(*process.rank);
  }
  std::set<std::string> devices;
  size_t gpus = 0;
  for (size_t i = 0; i < summary.model.gpus.size(); ++i) {
    if (summary.uses.gpus[i].processes == 0) continue;
    ++gpus;
    devices.insert(summary.model.gpus[i].name);
  }
  devices.erase("");
  std::string text;
  if (processes > 1) {
    text = ", by " +
           (ranks.size() > 1 ? counted(ranks.size(), "rank") : counted(processes, "process"));
  }
  if (hosts.size() > 1) text += " on " + counted(hosts.size(), "host");
  if (devices.empty()) return text;
  return fmt::format("{}, on {}{}", text, gpus > 1 ? count_text(gpus) + " x " : "",
                     shortened(printable(fmt::to_string(fmt::join(devices, " and "))), 80));
}

void write_ranks(const TimelineSummary& summary, Sink& sink) {
  if (summary.totals.ranks < 2) return;
  const bool is_job = summary.model.processes[0].rank.has_value();
  const std::string noun = is_job ? "rank" : "process";
  write_kernel_listing(
      summary,
      {"Kernel time of a " + noun,
       {"minimum", "mean", "maximum", "slowest " + noun, "ran on", "<kernel"},
       "more kernel",
       "kernel_times"},
      [](const KernelTotal& kernel) {
        const auto& ranks = kernel.over_ranks;
        return Row{duration_text(ranks.min_ns), duration_text(ranks.mean_ns()),
                   duration_text(ranks.max_ns), rank_text(*kernel.slowest),
                   count_text(ranks.count)};
      },
      sink);
}

void write_gpus(const TimelineSummary& summary, Sink& sink) {
  if (!summary.has_every_kernel) return;
  std::vector<const GpuUse*> used;
  for (const GpuUse& use : summary.uses.gpus) {
    if (use.processes != 0) used.push_back(&use);
  }
  std::ranges::stable_sort(used, {}, [](const GpuUse* use) {
    return analysis::ratio(use->busy_ns, use->steady_ns()).value_or(1);
  });
  std::vector<std::pair<GapCause, const char*>> causes{{GapCause::kStartUp, "idle: start-up"},
                                                       {GapCause::kHost, "host"},
                                                       {GapCause::kLaunch, "launches"},
                                                       {GapCause::kSync, "syncs"},
                                                       {GapCause::kOther, "other"},
                                                       {GapCause::kRecording, "recording"}};
  if (summary.uses.all.idle(GapCause::kMpi) != 0)
    causes.insert(causes.begin() + 2, {GapCause::kMpi, "MPI"});
  Row columns{"busy"};
  for (const auto& [cause, title] : causes) columns.emplace_back(title);
  columns.emplace_back("<GPU");
  Listing{used.size() > 1 ? "GPU time, the least busy first" : "GPU time", columns, "more GPU",
          "gpus"}
      .write(
          used,
          [&](const GpuUse* use) {
            const auto& gpu = summary.model.gpus[use - summary.uses.gpus.data()];
            Row row{duration_text(use->busy_ns)};
            for (const auto& [cause, title] : causes) row.push_back(time_or_dash(use->idle(cause)));
            row.push_back(fmt::format("{} on {}", gpu.ordinal, gpu.host));
            return row;
          },
          sink);
}

void write_collectives(const analysis::Report& report, Sink& sink) {
  Listing{"Collectives, for the average rank",
          {"time", "calls", "size", "waiting", "for rank", "<function"},
          "more collective",
          "collectives"}
      .write(
          analysis::job::collectives_of(report),
          [](const analysis::job::CollectiveRow& each) {
            const auto& waits = each.waits;
            return Row{duration_text(each.total_ns / each.recorded_members),
                       count_text(each.calls / each.recorded_members),
                       each.bytes == 0 ? "-" : size_text(each.bytes / each.calls),
                       waits ? share_text(waits->typical_waiting_ns, waits->typical_ns) : "-",
                       waits ? fmt::format("{} ({})", rank_text(*waits->awaited),
                                           analysis::percent_text(waits->awaited_share))
                             : "-",
                       fmt::format("{} ({})", each.function, each.group)};
          },
          sink);
}

// Ranges that launch much may be short on the host, so they have half of the rows shown.
std::vector<NamedTotal> ranges_to_show(std::vector<NamedTotal> ranges) {
  if (ranges.size() <= kMaxRanges) return ranges;
  const auto by_gpu_time = [](const NamedTotal& range) { return range.load.gpu_ns; };
  const auto kept = ranges.begin() + kMaxRanges / 2;
  std::ranges::stable_sort(kept, ranges.end(), std::greater(), by_gpu_time);
  return ranges;
}

void write_ranges(const TimelineSummary& summary, Sink& sink) {
  const std::vector<NamedTotal> ranges = ranges_to_show(summary.totals.ranges);
  const bool has_others = std::ranges::any_of(
      ranges, [](const NamedTotal& range) { return range.load.other_threads_gpu_ns != 0; });
  Listing listing{"NVTX ranges, and the GPU time of the work that they launched",
                  {"time", "count", "mean", "GPU time", "<range"},
                  "more range",
                  "nvtx_ranges",
                  kMaxRanges};
  if (has_others) listing.columns.insert(listing.columns.end() - 1, "+ other threads'");
  listing.write(
      ranges,
      [&](const NamedTotal& range) {
        Row row{time_or_dash(range.times.total_ns), count_text(range.times.count),
                time_or_dash(range.times.mean_ns()), time_or_dash(range.load.gpu_ns)};
        if (has_others) row.push_back(time_or_dash(range.load.other_threads_gpu_ns));
        row.push_back(with_variant(summary.model, range) +
                      (range.kind == analysis::timeline::Kind::kMark ? ", a mark" : ""));
        return row;
      },
      sink);
}

void write_transfers(const TimelineSummary& summary, Sink& sink) {
  const auto rate = [](const NamedTotal& total) {
    const auto gigabytes = analysis::ratio(total.bytes, total.times.total_ns);
    return gigabytes && total.bytes != 0 ? fmt::format("{:.1f}", *gigabytes) : "-";
  };
  const auto row = [&](const NamedTotal& total) {
    return Row{time_or_dash(total.times.total_ns),
               count_text(total.faults != 0 ? total.faults : total.times.count),
               total.bytes == 0 ? "-" : size_text(total.bytes), rate(total),
               with_variant(summary.model, total)};
  };
  const Row columns{"time", "count", "size", "GB/s", "<kind"};
  Listing{"Copies and memsets", columns, "more kind", "copies"}.write(summary.totals.copies, row,
                                                                      sink);
  Listing{"Unified memory", columns, "more kind", "unified_memory"}.write(summary.totals.paging,
                                                                          row, sink);
}

void write_host_calls(const TimelineSummary& summary, Sink& sink) {
  const Timeline& model = summary.model;
  Listing{"Library calls",
          {"GPU time", "calls", "host time", "<function"},
          "more function",
          "library_calls"}
      .write(
          summary.totals.library_calls,
          [&](const NamedTotal& call) {
            return Row{time_or_dash(call.load.gpu_ns), count_text(call.times.count),
                       duration_text(call.times.total_ns), model.names[call.name]};
          },
          sink);
  uint64_t all_ns = 0;
  for (const NamedTotal& call : summary.totals.calls) all_ns += call.times.total_ns;
  Listing{"CUDA calls",
          {"share", "time", "calls", "mean", "max", "<function"},
          "more function",
          "api_calls"}
      .write(
          summary.totals.calls,
          [&](const NamedTotal& call) {
            return Row{share_text(call.times.total_ns, all_ns),
                       duration_text(call.times.total_ns),
                       count_text(call.times.count),
                       duration_text(call.times.mean_ns()),
                       duration_text(call.times.max_ns),
                       model.names[call.name]};
          },
          sink);
}

void write_graphs(const TimelineSummary& summary, Sink& sink) {
  Listing{"Graphs", {"GPU time", "launches", "mean", "nodes", "<graph"}, "more graph", "graphs", 4}
      .write(
          summary.totals.graphs,
          [&](const analysis::timeline::GraphTotal& graph) {
            const bool alone = summary.model.processes.size() == 1;
            return Row{
                duration_text(graph.gpu_ns), count_text(graph.launches),
                duration_text(graph.gpu_ns / graph.launches),
                graph.nodes.empty() ? "-" : count_text(graph.nodes.size()),
                std::to_string(graph.graph) + (alone ? "" : " of " + graph.process->label())};
          },
          sink);
}

}  // namespace
}  // namespace timeline_text

std::string busy_text(const analysis::TimelineSummary& summary) {
  using analysis::duration_text;
  using analysis::timeline::GapCause, analysis::timeline::GpuUse;
  const GpuUse& all = summary.uses.all;
  const uint64_t span_ns = all.span.duration_ns();
  if (span_ns == 0 || !summary.has_every_kernel) return "";
  const bool several = std::ranges::count_if(summary.uses.gpus, &GpuUse::processes) > 1;
  std::string text =
      several
          ? fmt::format(" The GPUs are busy for {} of the time from their first work to their last",
                        share_text(all.busy_ns, span_ns))
          : fmt::format(" The GPU is busy for {} of the {} from its first work to its last",
                        share_text(all.busy_ns, span_ns), duration_text(span_ns));
  if (100 * (span_ns - all.steady_ns()) > span_ns) {
    text += fmt::format(
        ", or {} without the gaps of {}", share_text(all.busy_ns, all.steady_ns()),
        all.idle(GapCause::kRecording) == 0 ? "start-up" : "start-up and of the recording");
  }
  return text + ".";
}

void write_timeline_title(const analysis::Report& report, Sink& sink) {
  const auto& summary = report.part<analysis::TimelineSummary>();
  if (summary.model.empty()) return;
  write_paragraph(
      sink,
      fmt::format("A timeline of {}: {} of {}{}.{}", analysis::duration_text(summary.model.end_ns),
                  analysis::counted(summary.totals.all_kernels.count, "launch"),
                  analysis::counted(summary.totals.kernel_names, "kernel"),
                  timeline_text::where_text(summary), busy_text(summary)),
      "");
}

void write_kernel_times(const analysis::Report& report, Sink& sink) {
  using analysis::duration_text;
  const auto& summary = report.part<analysis::TimelineSummary>();
  const uint64_t all_ns = summary.totals.all_kernels.total_ns;
  timeline_text::write_kernel_listing(
      summary,
      {fmt::format("Kernels: {} in all", duration_text(all_ns)),
       {"share", "time", "launches", "mean", "<kernel"},
       "more kernel",
       "kernel_times",
       timeline_text::kMaxKernels},
      [all_ns](const analysis::timeline::KernelTotal& kernel) {
        const auto& times = kernel.times;
        return timeline_text::Row{share_text(times.total_ns, all_ns), duration_text(times.total_ns),
                                  analysis::count_text(times.count),
                                  duration_text(times.mean_ns())};
      },
      sink);
  timeline_text::write_ranks(summary, sink);
}

void write_timeline_tables(const analysis::Report& report, Sink& sink) {
  const auto& summary = report.part<analysis::TimelineSummary>();
  timeline_text::write_gpus(summary, sink);
  timeline_text::write_collectives(report, sink);
  timeline_text::write_ranges(summary, sink);
  timeline_text::write_transfers(summary, sink);
  timeline_text::write_host_calls(summary, sink);
  timeline_text::write_graphs(summary, sink);
}

}  // namespace warpglass::output
