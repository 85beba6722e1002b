#include "analysis/timeline/interval_tables.h"

#include "analysis/report.h"
#include "analysis/wording.h"
#include "profile/timeline/whole_timeline.h"

namespace warpglass::analysis {
namespace timeline {
namespace {

constexpr std::array kTrackKinds{"ranges",    "calls",  "overhead",      "other",
                                 "projected", "stream", "unified_memory"};

struct TrackRow : OwnedTrack {
  uint64_t id = 0;
};

struct SampleRow {
  const Process* process;
  const Series& series;
  uint64_t time_ns;
  double value;
};

struct IntervalRow : Interval {
  uint64_t id, track;
  const Detail& details;
  const profile::timeline::Names& names;
  const std::vector<uint64_t>& first_ids;  // of each track of its process
};

struct AllocationRow : Allocation {
  const Process* process;
  std::string_view memory_name;
};

void add_intervals(const IntervalCut& cut, uint64_t& next_track, uint64_t& next_id,
                   RowAdder<IntervalRow> add) {
  const Timeline& timeline = cut.timeline();
  for (const Process& process : timeline.processes) {
    std::vector<uint64_t> first_ids;
    for (const Track& track : process.tracks) {
      first_ids.push_back(next_id);
      next_id += track.intervals.size();
    }
    for (size_t place = 0; place < process.tracks.size(); ++place, ++next_track) {
      const Track& track = process.tracks[place];
      cut.visit(track, [&](const Interval& interval) {
        add({interval, first_ids[place] + track.index_of(interval), next_track,
             timeline.details[interval.detail], timeline.names, first_ids});
      });
    }
  }
}

Table allocations_table(const profile::Profile& profile) {
  return declare_table<AllocationRow>(
      {"allocations",
       "It has a row for each allocation and each release of memory.",
       {},
       Reach::kViewer},
      {kProcessColumn, COLUMN(time_ns, row.time_ns, "It happened at this time."),
       COLUMN(kind, row.frees ? "free" : "allocate", "It is `allocate` or `free`."),
       COLUMN(memory, row.memory_name,
              "The memory is of this kind, such as `device`, `pinned` or `managed`."),
       COLUMN_IF(gpu, row.gpu != kNone, row.gpu, "The memory is on this row of `gpus`."),
       COLUMN(address, row.address, "It starts at this address."),
       COLUMN(bytes, row.bytes, "It has this size."),
       COLUMN_IF(correlation, row.correlation != 0, row.correlation,
                 "The call has the same number in `intervals`.")},
      [&profile](auto add) {
        profile::timeline::visit_stretches(profile, [&](const Timeline& timeline) {
          for (const Process& process : timeline.processes) {
            for (const auto& each : timeline.allocations_in_stretch(process))
              add({each, &process, timeline.names[each.memory]});
          }
        });
      });
}

}  // namespace

Cuts only(const IntervalCut& cut) {
  return [&cut](const auto& visit) { visit(cut); };
}

Table tracks_table(const Cuts& cuts) {
  return declare_table<TrackRow>(
      {"tracks",
       "It has a row for each line of the timeline, such as a stream or a thread's calls.",
       {"track"},
       Reach::kExports},
      {COLUMN(track, row.id, "The track has this number, counted over all processes."),
       COLUMN(kind, kTrackKinds[static_cast<size_t>(row.track->kind)],
              "It is `stream`, `calls`, `ranges`, `projected`, `unified_memory`, `overhead` or "
              "`other`."),
       COLUMN(name, row.track->name, "The viewer gives it this name."), kProcessColumn,
       COLUMN(host, row.process->host, "The process ran on this host."),
       COLUMN(pid, row.process->pid, "The system gave the process this id."),
       COLUMN_IF(thread, row.track->thread != kNone, row.track->thread,
                 "The track is of the thread with this system id."),
       COLUMN_IF(thread_name, row.process->thread_names.contains(row.track->thread),
                 row.process->thread_names.at(row.track->thread), "That thread has this name."),
       COLUMN_IF(gpu, row.track->gpu != kNone, row.track->gpu,
                 "The track is of this row of `gpus`."),
       COLUMN_IF(stream, row.track->stream != kNone, row.track->stream,
                 "The track is of this stream."),
       COLUMN(intervals, row.track->intervals.size(), "It has this many intervals.")},
      [cuts](auto add) {
        uint64_t id = 0;
        cuts([&](const IntervalCut& cut) {
          for (const Process& process : cut.timeline().processes) {
            for (const Track& track : process.tracks) add({{&process, &track}, id++});
          }
        });
      });
}

Table track_samples_table(const Cuts& cuts) {
  return declare_table<SampleRow>(
      {"track_samples",
       "It has a row for each sample of power, a clock, memory or a live counter.",
       {},
       Reach::kExports},
      {COLUMN(name, row.series.name, "This quantity was sampled."),
       COLUMN(unit, row.series.unit, "The value is in this unit."), kProcessColumn,
       COLUMN_IF(gpu, row.series.gpu != kNone, row.series.gpu, "It is of this row of `gpus`."),
       COLUMN(time_ns, row.time_ns, "It was taken at this time."),
       COLUMN(value, row.value, "The quantity had this value.")},
      [cuts](auto add) {
        cuts([&](const IntervalCut& cut) {
          for (const Process& process : cut.timeline().processes) {
            for (const Series& series : process.series) {
              for (const auto& [time_ns, value] : series.samples) {
                if (cut.time_ns().has(time_ns)) add({&process, series, time_ns, value});
              }
            }
          }
        });
      });
}

Table intervals_table(const Cuts& cuts, bool name_ids) {
  const ColumnOf<IntervalRow> name =
      COLUMN(name, row.names[row.name], "The kernel, call or range has this name.");
  const ColumnOf<IntervalRow> name_id =
      COLUMN(name_id, row.name, "This row of `interval_names` has its name.");
  return declare_table<IntervalRow>(
      {"intervals",
       "It has a row for everything on a track of the timeline.",
       {"id"},
       Reach::kExports},
      {COLUMN(id, row.id, "The interval has this number, counted over all tracks."),
       COLUMN(track, row.track, "It lies on this row of `tracks`."),
       COLUMN(kind, kind_name(row.kind),
              "It is a `kernel`, `copy`, `memset`, `call`, `sync`, `range`, `start_end_range`, "
              "`mark`, `library_call`, `page_faults`, `migration`, `loading`, `queue_full`, "
              "`recording` or `other`."),
       name_ids ? name_id : name, COLUMN(start_ns, row.start_ns, "It started at this time."),
       COLUMN(duration_ns, row.duration_ns(), "It took this long."),
       COLUMN(depth, row.row, "It is nested this deep on its track."),
       COLUMN_IF(link, row.link, row.first_ids[row.link.track] + row.link.index,
                 "This is the `id` of its partner. Work has its call, a call has its first work, "
                 "and a range and its projection onto the GPU have each other."),
       COLUMN_IF(correlation, row.correlation != 0, row.correlation,
                 "A call and its work share this number."),
       COLUMN_IF(bytes, row.details.bytes != 0, row.details.bytes,
                 "It copied, set, migrated or allocated this much."),
       COLUMN_IF(faults, row.details.faults != 0, row.details.faults,
                 "It stands for this many page faults."),
       COLUMN_IF(status, row.details.status != 0, row.details.status,
                 "The call returned this code, and not success."),
       COLUMN_IF(graph, row.details.graph != 0, row.details.graph,
                 "It belongs to this CUDA graph."),
       COLUMN_IF(node, row.details.graph != 0, row.details.node, "It is this node of the graph."),
       COLUMN_IF(grid, row.kind == Kind::kKernel, dimensions_text(row.details.grid),
                 "A kernel's grid has this size in blocks."),
       COLUMN_IF(block, row.kind == Kind::kKernel, dimensions_text(row.details.block),
                 "Its blocks have this size in threads."),
       COLUMN_IF(detail, row.details.domain != 0 || row.details.text != 0,
                 row.names[row.details.domain != 0 ? row.details.domain : row.details.text],
                 "This is a range's domain, a call's library, or whatever else is known of it."),
       COLUMN_IF(group, row.details.domain != 0 && row.details.text != 0,
                 row.names[row.details.text],
                 "A collective call is of these ranks, or of this communicator of NCCL.")},
      [cuts](auto add) {
        uint64_t next_track = 0;
        uint64_t next_id = 0;
        cuts([&](const IntervalCut& cut) { add_intervals(cut, next_track, next_id, add); });
      });
}

Table interval_names_table(const Timeline& timeline) {
  return declare_table<std::pair<NameId, std::string_view>>(
      {"interval_names", "It has each name of an interval once.", {"name_id"}},
      {COLUMN(name_id, row.first, "The name has this number."),
       COLUMN(name, row.second, "This is its text.")},
      [&timeline](auto add) {
        for (NameId id = 0; id < timeline.names.size(); ++id) add({id, timeline.names[id]});
      });
}

}  // namespace timeline

std::vector<Table> interval_tables(const Report& report) {
  const timeline::Cuts all = [&report](const auto& visit) {
    profile::timeline::visit_whole_timelines(report.profile, [&](const timeline::Timeline& whole) {
      visit(timeline::IntervalCut(whole, {}, UINT64_MAX));
    });
  };
  return {timeline::allocations_table(report.profile), timeline::tracks_table(all),
          timeline::intervals_table(all), timeline::track_samples_table(all)};
}

}  // namespace warpglass::analysis
