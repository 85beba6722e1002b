#include "analysis/timeline/interval_tables.h"

#include <fmt/format.h>

#include "analysis/wording.h"

namespace warpglass::analysis::timeline {
namespace {

Cell nonzero_cell(uint64_t value) { return cell_if(value != 0, value); }

// Most launches share a few grids and blocks.
class ShapeTexts {
 public:
  explicit ShapeTexts(const Timeline& timeline) : timeline_(timeline) {}

  const std::pair<std::string, std::string>& of(uint32_t detail) {
    const auto [known, is_new] = texts_.try_emplace(detail);
    if (is_new) {
      known->second = {dimensions_text(timeline_.details[detail].grid),
                       dimensions_text(timeline_.details[detail].block)};
    }
    return known->second;
  }

 private:
  const Timeline& timeline_;
  std::unordered_map<uint32_t, std::pair<std::string, std::string>> texts_;
};

uint64_t threads_in_grid(const Detail& detail) {
  uint64_t threads = 1;
  for (size_t i = 0; i < 3; ++i) threads *= uint64_t{detail.grid[i]} * detail.block[i];
  return threads;
}

struct NextIds {
  uint64_t track = 0;
  uint64_t interval = 0;
};

void visit_process_intervals(const IntervalCut& cut, const Process& process, bool name_ids,
                             NextIds& next, const RowVisitor& visit) {
  const Timeline& timeline = cut.timeline();
  ShapeTexts shapes(timeline);
  std::vector<uint64_t> first_ids;
  for (const Track& track : process.tracks) {
    first_ids.push_back(next.interval);
    next.interval += track.intervals.size();
  }
  for (size_t place = 0; place < process.tracks.size(); ++place, ++next.track) {
    const Track& track = process.tracks[place];
    cut.visit(track, [&](const Interval& interval) {
      const Detail& detail = timeline.details[interval.detail];
      const bool is_kernel = interval.kind == Kind::kKernel;
      const NameId text = detail.domain != 0 ? detail.domain : detail.text;
      const Place link = interval.link;
      visit({first_ids[place] + track.index_of(interval), next.track, kind_name(interval.kind),
             name_ids ? Cell(interval.name) : Cell(timeline.names[interval.name]),
             interval.start_ns, interval.duration_ns(), uint64_t{interval.row},
             link ? Cell(first_ids[link.track] + link.index) : Cell(),
             nonzero_cell(interval.correlation), nonzero_cell(detail.bytes),
             nonzero_cell(detail.faults), nonzero_cell(detail.status), nonzero_cell(detail.graph),
             cell_if(detail.graph != 0, detail.node),
             is_kernel ? Cell(shapes.of(interval.detail).first) : Cell(),
             is_kernel ? Cell(shapes.of(interval.detail).second) : Cell(),
             cell_if(text != 0, std::string_view(timeline.names[text]))});
    });
  }
}

}  // namespace

IntervalCut::IntervalCut(const Timeline& timeline, const Ranges& ranges, uint64_t max_intervals)
    : timeline_(timeline), time_ns_(ranges.time_ns), unwanted_kernels_(timeline.names.size()) {
  if (ranges.kernels) {
    std::vector<bool> asked(timeline.names.size());
    timeline.visit_launches([&](const Launch& launch) {
      const NameId name = launch.kernel.name;
      if (!asked[name]) unwanted_kernels_[name] = !ranges.kernels(timeline.names[name]);
      asked[name] = true;
    });
  }
  if (max_intervals == UINT64_MAX) return;
  std::vector<uint64_t> starts_ns;
  for (const Process& process : timeline.processes) {
    for (const Track& track : process.tracks) {
      visit(track, [&](const Interval& interval) { starts_ns.push_back(interval.start_ns); });
    }
  }
  if (starts_ns.size() <= max_intervals) return;
  const auto first_left_out = starts_ns.begin() + static_cast<ptrdiff_t>(max_intervals);
  std::nth_element(starts_ns.begin(), first_left_out, starts_ns.end());
  time_ns_.last = std::max(*first_left_out, time_ns_.first + 1) - 1;
  const auto kept =
      std::ranges::count_if(starts_ns, [&](uint64_t ns) { return ns <= time_ns_.last; });
  note_ = fmt::format(
      "To limit the size, the timeline stops at {}: it holds {} of {}.\n  For the next part, give "
      "`--time {}ns-`. For more at once, give --max-events.",
      duration_text(time_ns_.last), count_text(kept), counted(starts_ns.size(), "interval"),
      time_ns_.last + 1);
}

void IntervalCut::visit(const Track& track,
                        const std::function<void(const Interval&)>& visitor) const {
  track.visit(time_ns_.first, time_ns_.last, [&](const Interval& interval) {
    if (has(interval)) visitor(interval);
  });
}

Table tracks_table(const Timeline& timeline) {
  return {"tracks",
          {"track", "kind", "name", "process", "host", "pid", "thread", "thread_name", "gpu",
           "stream", "intervals"},
          [&timeline](const RowVisitor& visit) {
            constexpr auto kKinds = std::to_array<std::string_view>(
                {"ranges", "calls", "overhead", "other", "projected", "stream", "unified_memory"});
            uint64_t id = 0;
            for (const Process& process : timeline.processes) {
              for (const Track& track : process.tracks) {
                const auto name = process.thread_names.find(track.thread);
                visit({id++, kKinds[static_cast<size_t>(track.kind)], track.name,
                       file_cell(process), process.host, process.pid, id_cell(track.thread),
                       name != process.thread_names.end() ? Cell(name->second) : Cell(),
                       id_cell(track.gpu), id_cell(track.stream), track.intervals.size()});
              }
            }
          }};
}

Table track_samples_table(const IntervalCut& cut) {
  return {"track_samples",
          {"name", "unit", "process", "gpu", "time_ns", "value"},
          [&cut](const RowVisitor& visit) {
            for (const Process& process : cut.timeline().processes) {
              for (const Series& series : process.series) {
                for (const auto& [time_ns, value] : series.samples) {
                  if (!cut.time_ns().has(time_ns)) continue;
                  visit({series.name, series.unit, file_cell(process), id_cell(series.gpu), time_ns,
                         value});
                }
              }
            }
          }};
}

Table intervals_table(const IntervalCut& cut, bool name_ids) {
  return {"intervals",
          {"id", "track", "kind", name_ids ? "name_id" : "name", "start_ns", "duration_ns", "depth",
           "link", "correlation", "bytes", "faults", "status", "graph", "node", "grid", "block",
           "detail"},
          [&cut, name_ids](const RowVisitor& visit) {
            NextIds next;
            for (const Process& process : cut.timeline().processes) {
              visit_process_intervals(cut, process, name_ids, next, visit);
            }
          }};
}

Table interval_names_table(const Timeline& timeline) {
  return {"interval_names", {"name_id", "name"}, [&timeline](const RowVisitor& visit) {
            for (NameId id = 0; id < timeline.names.size(); ++id) visit({id, timeline.names[id]});
          }};
}

Table allocations_table(const Timeline& timeline) {
  return {
      "allocations",
      {"process", "time_ns", "kind", "memory", "gpu", "address", "bytes", "correlation"},
      [&timeline](const RowVisitor& visit) {
        for (const Process& process : timeline.processes) {
          for (const Allocation& each : process.allocations) {
            visit({file_cell(process), each.time_ns,
                   std::string_view(each.frees ? "free" : "allocate"), timeline.names[each.memory],
                   id_cell(each.gpu), each.address, each.bytes, nonzero_cell(each.correlation)});
          }
        }
      }};
}

void visit_launch_rows(const profile::Profile& profile, const RowVisitor& visit) {
  const Timeline& timeline = profile::timeline::timeline_of(profile);
  ShapeTexts shapes(timeline);
  for (const Process& process : timeline.processes) {
    std::map<uint32_t, uint64_t> launches_by_context;
    const auto visit_kernel = [&](const OwnedTrack& stream, const Interval& kernel) {
      if (kernel.kind != Kind::kKernel) return;
      const Detail& detail = timeline.details[kernel.detail];
      const uint64_t number = ++launches_by_context[detail.context];
      if (!profile.shows_kernel(timeline.names[kernel.name])) return;
      const auto& [grid, block] = shapes.of(kernel.detail);
      const Place call = kernel.link;
      const auto of_kernel = [&](Cell cell) { return detail.is_whole_graph() ? Cell() : cell; };
      visit({timeline.names[kernel.name],
             kernel.start_ns,
             kernel.duration_ns(),
             process.file,
             detail.context,
             number,
             of_kernel(grid),
             of_kernel(block),
             of_kernel(threads_in_grid(detail)),
             Cell(),
             true,
             process.host,
             process.pid,
             timeline.gpus[stream.track->gpu].name,
             Cell(),
             std::string_view("timeline"),
             rank_cell(process),
             stream.track->gpu,
             stream.track->stream,
             nonzero_cell(kernel.correlation),
             call ? Cell(process.tracks[call.track].thread) : Cell(),
             call ? Cell(process.at(call).start_ns) : Cell(),
             nonzero_cell(detail.graph),
             cell_if(detail.graph != 0, detail.node),
             of_kernel(detail.registers),
             of_kernel(uint64_t{detail.static_shared_bytes} + detail.dynamic_shared_bytes)});
    };
    visit_merged(tracks_of(process, TrackKind::kStream), visit_kernel);
  }
}

}  // namespace warpglass::analysis::timeline
