#include "analysis/python/steps.h"

#include <span>

#include <set>

namespace warpglass::analysis::python {
namespace {

using timeline::Interval, timeline::OwnedTrack, timeline::Process, timeline::Timeline,
    timeline::TrackKind;

// Host times. The first step begins at the first, and the last ends at the last.
using Edges = std::vector<uint64_t>;

// The ends of the ranges of one name: the first in that domain that starts so.
Edges ends_of_ranges(const Timeline& timeline, const Process& process, std::string_view domain,
                     std::string_view start) {
  Edges edges{0};
  timeline::NameId chosen = 0;
  visit_merged(timeline::tracks_of(process, TrackKind::kRanges),
               [&](const OwnedTrack&, const Interval& range) {
                 if (chosen == 0 && timeline.names[range.name].starts_with(start) &&
                     timeline.names[timeline.details[range.detail].domain] == domain)
                   chosen = range.name;
                 if (chosen != 0 && range.name == chosen && range.start_ns >= edges.back())
                   edges.push_back(range.end_ns);
               });
  return edges;
}

// A loop of n steps launches from most places a multiple of n times.
Edges edges_of_repetition(const Timeline& timeline, const Process& process) {
  constexpr size_t kFewestSteps = 3;
  constexpr double kLeastRepeated = 0.7;
  struct Place {
    Edges calls;
    uint64_t launches = 0;
  };
  std::map<std::tuple<timeline::CodeLine, timeline::NameId, timeline::NameId, bool>, Place> places;
  uint64_t all_launches = 0;
  visit_merged(timeline::tracks_of(process, TrackKind::kCalls),
               [&](const OwnedTrack&, const Interval& call) {
                 const timeline::Origin& origin = timeline.origin_of(call);
                 if (!call.link || !origin.is_python || origin.is_trial) return;
                 Place& place = places[{origin.line, origin.module, origin.op, origin.is_backward}];
                 place.calls.push_back(call.start_ns);
                 place.launches += process.count_work(call);
                 all_launches += process.count_work(call);
               });
  std::set<size_t, std::greater<>> counts;
  for (const auto& [key, place] : places) counts.insert(place.calls.size());
  for (const size_t steps : counts) {
    uint64_t repeated = 0;
    const Edges* first = nullptr;
    for (const auto& [key, place] : places) {
      if (place.calls.size() % steps == 0) repeated += place.launches;
      if (place.calls.size() == steps && (first == nullptr || place.calls[0] < first->front()))
        first = &place.calls;
    }
    if (first == nullptr || steps < kFewestSteps ||
        static_cast<double>(repeated) < kLeastRepeated * static_cast<double>(all_launches))
      continue;
    Edges edges = *first;
    edges.push_back(UINT64_MAX);
    return edges;
  }
  return {};
}

// None unless they hold half of the work, as they do not if the optimizer's step was only captured
// into a graph.
std::vector<Step> steps_between(const Edges& edges, const Timeline& timeline,
                                const Process& process, std::string_view found_by) {
  if (edges.size() < 2) return {};
  std::vector<Step> steps(edges.size() - 1, {{UINT64_MAX, 0}, &process, 0, found_by});
  int64_t inside_less_outside = 0;
  for (const OwnedTrack& stream : timeline::tracks_of(process, TrackKind::kStream)) {
    for (const Interval& work : stream.track->intervals) {
      if (!work.link || timeline.origin_of(work).is_trial) continue;
      const auto after = std::ranges::upper_bound(edges, process.at(work.link).start_ns);
      const bool is_inside = after != edges.begin() && after != edges.end();
      inside_less_outside += is_inside ? 1 : -1;
      if (!is_inside) continue;
      Step& step = steps[after - edges.begin() - 1];
      step.start_ns = std::min(step.start_ns, work.start_ns);
      step.end_ns = std::max(step.end_ns, work.end_ns);
      step.gpu_ns += work.duration_ns();
      step.operator_ns[timeline.origin_of(work).op] += work.duration_ns();
      ++step.launches;
    }
  }
  if (inside_less_outside < 0) return {};
  std::erase_if(steps, [](const Step& step) { return step.launches == 0; });
  for (size_t at = 1; at < steps.size(); ++at) {
    const uint64_t first_work_ns = steps[at].start_ns;
    steps[at].number = at;
    steps[at].start_ns = std::min(steps[at - 1].end_ns, steps[at].end_ns);
    for (const timeline::Span& pause : process.pauses) {
      if (pause.end_ns > steps[at].start_ns && pause.end_ns <= first_work_ns)
        steps[at].start_ns = pause.end_ns;
    }
  }
  return steps;
}

// A program with several optimizers, such as a GAN, makes a round of unlike parts in each step.
size_t parts_in_round(const std::vector<Step>& parts) {
  constexpr size_t kMostParts = 8;
  const auto are_alike = [](const Step& one, const Step& other) {
    const auto [fewer, more] = std::minmax(one.launches, other.launches);
    return 10 * (more - fewer) <= more;
  };
  for (size_t count = 1; count <= kMostParts && 3 * count <= parts.size(); ++count) {
    // The first round also makes the optimizers' state.
    const std::span later = std::span(parts).subspan(count);
    if (std::ranges::equal(later.subspan(count), later.first(later.size() - count), are_alike))
      return count;
  }
  return 1;
}

std::vector<Step> steps_of_optimizers(const Timeline& timeline, const Process& process) {
  const Edges ends = ends_of_ranges(timeline, process, "PyTorch", "Optimizer.step#");
  const size_t parts = parts_in_round(steps_between(ends, timeline, process, ""));
  Edges edges;
  for (size_t at = 0; at < ends.size(); at += parts) edges.push_back(ends[at]);
  return steps_between(edges, timeline, process, "optimizer");
}

}  // namespace

std::vector<Step> find_steps(const Timeline& timeline,
                             const std::vector<timeline::Gap>& long_gaps) {
  std::vector<Step> all;
  for (const Process& process : timeline.processes) {
    std::vector<Step> steps = steps_between(ends_of_ranges(timeline, process, "Warpglass", "step"),
                                            timeline, process, "marks");
    if (steps.empty()) steps = steps_of_optimizers(timeline, process);
    if (steps.empty())
      steps =
          steps_between(edges_of_repetition(timeline, process), timeline, process, "repetition");
    for (const timeline::Gap& gap : long_gaps) {
      const auto step = std::ranges::lower_bound(steps, gap.end_ns, {}, &Step::end_ns);
      if (gap.process == &process && step != steps.end() && step->start_ns <= gap.start_ns)
        step->recording_ns += gap.recording_ns;
    }
    std::ranges::move(steps, std::back_inserter(all));
  }
  return all;
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace warpglass::analysis::python
