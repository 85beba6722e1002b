#include "view/timeline/track_list.h"

#include <cmath>

#include "analysis/kernel_labels.h"
#include "view/page/document.h"

namespace warpglass::view {
namespace {

namespace timeline = profile::timeline;

// A round number at or above every sample.
double peak_of(const timeline::Series& series) {
  double most = series.unit == "%" ? 100 : 1;
  for (const auto& sample : series.samples) {
    if (std::isfinite(sample.value)) most = std::max(most, sample.value);
  }
  const double step = std::pow(10, std::floor(std::log10(most))) / 2;
  return std::ceil(most / step) * step;
}

bool is_sensor(const timeline::Series& series) {
  return series.unit == "W" || series.unit == "°C" || series.unit == "MHz";
}

}  // namespace

TrackList::TrackList(const timeline::Timeline& timeline) : timeline_(timeline) {
  for (uint32_t index = 0; index < timeline.processes.size(); ++index) add_process(index);
  for (uint32_t place = 0; place < tracks_.size(); ++place) {
    if (tracks_[place].intervals != nullptr) places_.emplace(tracks_[place].intervals, place);
  }
  label_kernels();
}

void TrackList::label_kernels() {
  std::vector<bool> is_kernel(timeline_.names.size());
  timeline_.visit_launches([&](const auto& launch) { is_kernel[launch.kernel.name] = true; });
  std::vector<std::string_view> names;
  for (timeline::NameId name = 0; name < is_kernel.size(); ++name) {
    if (is_kernel[name]) names.emplace_back(timeline_.names[name]);
  }
  const auto labels = analysis::short_names(names, kShortNameWidth);
  for (size_t at = 0; at < names.size(); ++at) kernel_labels_.emplace(names[at], labels[at]);
}

void TrackList::add_process(uint32_t index) {
  const timeline::Process& process = timeline_.processes[index];
  struct Group {
    bool is_gpu = false;
    bool has_sensors = false;
    size_t calls = 0;
    std::vector<ListedTrack> tracks;
  };
  std::map<std::string, Group> named;
  for (uint32_t place = 0; place < process.tracks.size(); ++place) {
    const timeline::Track& track = process.tracks[place];
    if (track.intervals.empty()) continue;
    std::string name = timeline_.group_of(process, track);
    if (name.empty()) name = "Host";
    Group& group = named[name];
    group.is_gpu |= track.gpu != timeline::kNone;
    if (track.kind == timeline::TrackKind::kCalls) group.calls += track.intervals.size();
    group.tracks.push_back({index, name, place, &track});
  }
  for (const timeline::Series& series : process.series) {
    if (series.samples.size() < 2) continue;
    const bool is_gpu = series.gpu != timeline::kNone;
    const std::string name = (is_gpu ? timeline_.gpu_label(series.gpu) : "") +
                             (is_sensor(series) ? ", power and clocks" : "");
    // Memory is sampled only when it changes.
    const uint64_t until_ns = series.unit == "MiB" ? process.end_ns : 0;
    named[name].is_gpu |= is_gpu;
    named[name].has_sensors = is_sensor(series);
    named[name].tracks.push_back({index, name, 0, nullptr, &series, until_ns});
  }
  std::vector<const Group*> groups;
  groups.reserve(named.size());
  for (const auto& [name, group] : named) groups.push_back(&group);
  std::ranges::stable_sort(groups, std::greater(), [](const Group* group) {
    return std::tuple(!group->has_sensors, group->is_gpu, group->calls);
  });
  for (const Group* group : groups) {
    tracks_.insert(tracks_.end(), group->tracks.begin(), group->tracks.end());
  }
}

PageRows TrackList::table() const {
  return {"timeline_tracks",
          {"track", "process", "process_name", "group", "name", "rows", "unit", "peak", "start",
           "end", "stream_of"},
          [this](const RowVisitor& visit) {
            for (uint64_t place = 0; place < tracks_.size(); ++place) {
              const auto& [index, group, in_process, track, series, until_ns] = tracks_[place];
              const std::string label = timeline_.processes[index].label();
              // The other tables name a process by its file, which one without CUDA lacks.
              const uint32_t file = timeline_.processes[index].file;
              const uint64_t process = file != timeline::kNone ? file : uint64_t{file} + index;
              if (track != nullptr) {
                visit({place,
                       process,
                       label,
                       group,
                       track->name,
                       uint64_t{track->rows},
                       {},
                       {},
                       track->intervals.front().start_ns,
                       track->reach_ns.back(),
                       cell_if(track->kind == timeline::TrackKind::kStream, track->gpu)});
              } else {
                visit({place,
                       process,
                       label,
                       group,
                       series->name,
                       uint64_t{0},
                       series->unit,
                       peak_of(*series),
                       series->samples.front().time_ns,
                       series->samples.back().time_ns,
                       {}});
              }
            }
          }};
}

}  // namespace warpglass::view
