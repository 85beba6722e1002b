#include "analysis/job/sums.h"

namespace warpglass::analysis::job {
namespace {

using timeline::Process, timeline::Timeline;

// Shows each stretch to every analysis.
class Reduction {
 public:
  Reduction(const Timeline& timeline, timeline::KernelsOnGpus known)
      : timeline_(timeline), uses_(std::move(known)) {
    for (const Process& process : timeline.processes) {
      if (process.has_python) steps_.emplace_back(process);
    }
  }

  void add_stretch(const profile::Sensors& sensors, double progress) {
    totals_.add_stretch(timeline_);
    uses_.add_stretch(timeline_, progress);
    transfers_.add_stretch(timeline_);
    memory_.add_stretch(timeline_);
    activities_.add_stretch(timeline_);
    collectives_.add_stretch(timeline_);
    work_.add_stretch(timeline_);
    for (python::StepFinder& finder : steps_) finder.add_stretch(timeline_);
    sensors_.add_stretch(timeline_, sensors);
    for (const Process& process : timeline_.processes) {
      for (const timeline::Track& track : process.tracks) {
        if (!track.reach_ns.empty()) end_ns_ = std::max(end_ns_, track.reach_ns.back());
      }
      if (!process.blocks.empty()) end_ns_ = std::max(end_ns_, process.blocks.back().time_ns);
    }
  }

  [[nodiscard]] std::optional<timeline::KernelsOnGpus> correction() const {
    return uses_.correction();
  }

  // `read_again` shows all stretches to its argument once more.
  Sums finish(const profile::Sensors& sensors, const std::vector<profile::timeline::Damage>& damage,
              auto read_again) {
    std::vector<python::StepFinder*> unsure;
    for (python::StepFinder& finder : steps_) {
      if (finder.needs_second_pass(timeline_)) unsure.push_back(&finder);
    }
    if (!unsure.empty()) {
      read_again([&](const Timeline& stretch) {
        for (python::StepFinder* finder : unsure) finder->add_stretch(stretch);
      });
    }
    Sums sums{.totals = totals_.finish(),
              .uses = uses_.finish(),
              .transfers = transfers_.transfers,
              .paging = transfers_.paging,
              .memory_peaks = memory_.peaks(),
              .activities = activities_.finish(),
              .collectives = collectives_.finish(),
              .python = work_.finish(),
              .sensors = sensors_.finish(sensors),
              .has_whole_graphs =
                  std::ranges::any_of(timeline_.details, &timeline::Detail::is_whole_graph),
              .end_ns = std::max(end_ns_, timeline_.end_ns)};
    for (timeline::ProcessTotal& total : sums.totals.processes)
      total.peak_device_bytes = memory_.peak_device_bytes(*total.process);
    for (python::StepFinder& finder : steps_) sums.steps.add(finder.finish(uses_.delays));
    for (const auto& [gpu, all] : sensors.gpus) {
      if (!all.readings.empty()) sums.end_ns = std::max(sums.end_ns, all.readings.back().time_ns);
    }
    for (size_t at = 0; at < damage.size(); ++at) {
      if (damage[at].chunks != 0) sums.damage.emplace_back(&timeline_.processes[at], damage[at]);
    }
    return sums;
  }

 private:
  const Timeline& timeline_;
  timeline::TotalsFinder totals_;
  timeline::GpuUseFinder uses_;
  timeline::TransferFinder transfers_;
  timeline::MemoryPeakFinder memory_;
  timeline::RankActivityFinder activities_;
  timeline::CollectiveFinder collectives_;
  python::WorkFinder work_;
  std::deque<python::StepFinder> steps_;
  SensorFinder sensors_;
  uint64_t end_ns_ = 0;
};

std::unique_ptr<Reduced> reduce_with(timeline::KernelsOnGpus known, const profile::Profile& profile,
                                     std::span<const uint32_t> processes,
                                     size_t records_in_stretch) {
  using profile::timeline::Reader;
  auto reduced = std::make_unique<Reduced>();
  const Timeline& timeline = reduced->timeline;
  Reader reader(profile, processes, reduced->timeline, reduced->host);
  Reduction reduction(timeline, std::move(known));
  while (reader.next(records_in_stretch))
    reduction.add_stretch(reader.sensors(), reader.progress());
  if (auto kernels = reduction.correction())
    return reduce_with(std::move(*kernels), profile, processes, records_in_stretch);
  reduced->sums = reduction.finish(reader.sensors(), reader.damage(), [&](auto visit) {
    if (timeline.stretch.start_ns == 0) return visit(timeline);
    Reduced again;
    for (Reader second(profile, processes, again.timeline, again.host);
         second.next(records_in_stretch);)
      visit(again.timeline);
  });
  return reduced;
}

}  // namespace

void Sums::add(Sums&& more, const Timeline& timeline) {
  totals.add(std::move(more.totals));
  uses.add(std::move(more.uses));
  transfers.add(more.transfers);
  paging.add(more.paging);
  timeline::move_to_end(memory_peaks, more.memory_peaks);
  timeline::move_to_end(activities, more.activities);
  collectives.add(more.collectives);
  python.add(more.python, timeline);
  steps.add(std::move(more.steps));
  sensors.add(std::move(more.sensors));
  timeline::move_to_end(damage, more.damage);
  has_whole_graphs |= more.has_whole_graphs;
  end_ns = std::max(end_ns, more.end_ns);
}

std::unique_ptr<Reduced> reduce(const profile::Profile& profile,
                                std::span<const uint32_t> processes, size_t records_in_stretch) {
  return reduce_with({}, profile, processes, records_in_stretch);
}

Sums reduce(const profile::timeline::WholeTimeline& timeline) {
  Reduction reduction(timeline, {});
  reduction.add_stretch(timeline.sensors, 1);
  return reduction.finish(timeline.sensors, timeline.damage, [&](auto visit) { visit(timeline); });
}

}  // namespace warpglass::analysis::job
