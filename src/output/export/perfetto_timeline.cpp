#include "output/export/perfetto_timeline.h"

#include "base/names.h"

namespace warpglass::output {
namespace perfetto_timeline {
namespace {

using analysis::timeline::IntervalCut;
using profile::timeline::Interval, profile::timeline::Kind, profile::timeline::IntervalRef,
    profile::timeline::Process, profile::timeline::Timeline, profile::timeline::Track,
    profile::timeline::TrackKind;
using Id = PerfettoPackets::Id;

// The slices of one of Perfetto's tracks must nest, so a track of ours may need several. They have
// one name, which shows them as one.
class Lanes {
 public:
  Lanes(PerfettoPackets& packets, Id parent, const Track& track)
      : packets_(packets), parent_(parent), track_(track) {}

  // Gives the lane on which to begin a slice, and ends that slice in its time.
  Id place(uint64_t start_ns, uint64_t end_ns) {
    // Kernels that overlap run side by side; one is no part of the other.
    const bool nests =
        track_.kind != TrackKind::kStream && track_.kind != TrackKind::kUnifiedMemory;
    auto lane = lanes_.begin();
    if (lanes_.size() > Track::kMaxRows) lane += static_cast<ptrdiff_t>(next_crowded_lane());
    for (size_t tries = 0; lane != lanes_.end() && tries <= Track::kMaxRows; ++lane, ++tries) {
      end_until(*lane, start_ns);
      if (lane->ends_ns.empty() || (nests && end_ns <= lane->ends_ns.back())) {
        lane->ends_ns.push_back(end_ns);
        return lane->id;
      }
    }
    return lanes_.emplace_back(Lane{packets_.add_track(parent_, track_.name), {end_ns}}).id;
  }

  void finish() {
    for (Lane& lane : lanes_) end_until(lane, UINT64_MAX);
  }

 private:
  struct Lane {
    Id id = PerfettoPackets::kNone;
    std::vector<uint64_t> ends_ns;  // of its open slices
  };

  // With thousands of slices open at once, it tries some lanes only, and others the next time.
  size_t next_crowded_lane() { return crowded_ = (crowded_ + Track::kMaxRows) % lanes_.size(); }

  void end_until(Lane& lane, uint64_t time_ns) {
    for (; !lane.ends_ns.empty() && lane.ends_ns.back() <= time_ns; lane.ends_ns.pop_back()) {
      packets_.end(lane.id, lane.ends_ns.back());
    }
  }

  PerfettoPackets& packets_;
  Id parent_;
  const Track& track_;
  std::vector<Lane> lanes_;
  size_t crowded_ = 0;
};

class TimelineWriter {
 public:
  TimelineWriter(const IntervalCut& cut, Id root, PerfettoPackets& packets)
      : cut_(cut),
        timeline_(cut.timeline()),
        packets_(packets),
        names_(timeline_.names.size()),
        places_(timeline_.names.size()),
        root_(root) {}

  void write(const Process& process) {
    process_ = &process;
    first_flows_.clear();
    for (const Track& track : process.tracks)
      first_flows_.push_back(packets_.add_flows(track.intervals.size()));
    const Id top =
        timeline_.processes.size() == 1 ? root_ : packets_.add_track(root_, process.label());
    std::map<std::string, Id> groups;
    const auto group = [&](const std::string& name) {
      const auto [known, is_new] = groups.try_emplace(name, top);
      if (is_new && !name.empty()) {
        // Older releases of the UI show all groups on one level.
        known->second =
            packets_.add_track(top, top == root_ ? name : name + ", " + process.label());
      }
      return known->second;
    };
    // The GPUs come first.
    for (const bool of_gpu : {true, false}) {
      for (uint32_t id = 0; id < process.tracks.size(); ++id) {
        const Track& track = process.tracks[id];
        if ((track.gpu != profile::timeline::kNone) != of_gpu) continue;
        write_track(id, group(timeline_.group_of(process, track)));
      }
    }
    for (const profile::timeline::Series& series : process.series) {
      const Id track = packets_.add_counter_track(group(timeline_.gpu_label(series.gpu)),
                                                  series.name, series.unit);
      for (const auto& [time_ns, value] : series.samples) {
        if (cut_.time_ns().has(time_ns)) packets_.count(track, time_ns, value);
      }
    }
  }

 private:
  void write_track(uint32_t id, Id parent) {
    const Track& track = process_->tracks[id];
    Lanes lanes(packets_, parent, track);
    cut_.visit(track, [&](const Interval& interval) {
      const IntervalRef place{id, track.index_of(interval)};
      const uint64_t start_ns = std::max(interval.start_ns, cut_.time_ns().first);
      const uint64_t end_ns = std::min(interval.end_ns, cut_.time_ns().last);
      const std::vector<profile::timeline::Field> fields = timeline_.describe(*process_, place);
      arguments_.clear();
      for (const auto& [label, value] : fields) {
        std::visit([&, &label = label](const auto& each) { arguments_.emplace_back(label, each); },
                   value);
      }
      find_flows(track, interval, place);
      const Id lane = lanes.place(start_ns, end_ns);
      const bool is_kernel = interval.kind == Kind::kKernel;
      packets_.begin(lane, start_ns,
                     {name_of(interval), is_kernel ? place_of(interval) : PerfettoPackets::kNone,
                      arguments_, flows_, category_of(interval.kind)});
    });
    lanes.finish();
  }

  // A flow is named after its work. Perfetto leads it from the earlier of its slices to the later.
  void find_flows(const Track& track, const Interval& interval, IntervalRef place) {
    flows_.clear();
    const auto add = [&](IntervalRef work, IntervalRef other_end) {
      if (cut_.has(process_->at(other_end)))
        flows_.push_back(first_flows_[work.track] + work.index);
    };
    if (track.kind == TrackKind::kCalls) {
      process_->visit_work(interval, [&](IntervalRef work) { add(work, work); });
    } else if (track.kind == TrackKind::kStream && interval.link) {
      add(place, interval.link);
    }
  }

  Id name_of(const Interval& interval) {
    const bool is_kernel = interval.kind == Kind::kKernel;
    Id& id = names_[interval.name][is_kernel ? 1 : 0];
    if (id != PerfettoPackets::kNone) return id;
    const std::string& name = timeline_.names[interval.name];
    return id = packets_.add_name(is_kernel ? without_signature(name) : name);
  }

  Id place_of(const Interval& kernel) {
    Id& id = places_[kernel.name];
    if (id == PerfettoPackets::kNone) id = packets_.add_place(timeline_.names[kernel.name], {});
    return id;
  }

  Id category_of(Kind kind) {
    Id& id = categories_[static_cast<size_t>(kind)];
    if (id == PerfettoPackets::kNone) id = packets_.add_category(kind_name(kind));
    return id;
  }

  const IntervalCut& cut_;
  const Timeline& timeline_;
  PerfettoPackets& packets_;
  std::vector<std::array<Id, 2>> names_;  // by name, and whether it is a kernel's
  std::vector<Id> places_;                // by name
  std::array<Id, static_cast<size_t>(Kind::kOther) + 1> categories_{};
  Id root_;
  const Process* process_ = nullptr;
  std::vector<uint64_t> first_flows_;  // by track
  std::vector<uint64_t> flows_;
  std::vector<PerfettoPackets::Argument> arguments_;
};

}  // namespace
}  // namespace perfetto_timeline

void write_perfetto_timeline(const analysis::timeline::IntervalCut& cut, PerfettoPackets::Id root,
                             PerfettoPackets& packets) {
  perfetto_timeline::TimelineWriter writer(cut, root, packets);
  for (const auto& process : cut.timeline().processes) writer.write(process);
}

}  // namespace warpglass::output
