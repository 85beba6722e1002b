#include "analysis/python/steps.h"

#include <bit>
#include <set>
#include <span>

namespace warpglass::analysis::python {
namespace {

using timeline::Interval, timeline::NameId, timeline::OwnedTrack, timeline::Process,
    timeline::Timeline, timeline::TrackKind;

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

bool is_kept(const Step& step, uint32_t halvings) {
  const uint64_t hash = MixedHash()(MixedHash()(step.process->file) + step.number);
  return static_cast<uint32_t>(std::countl_zero(hash)) >= halvings;
}

// Calls `visit` with each piece of the stretch's work that has its call, and with that call.
template <typename Visit>
void visit_launched(const Timeline& timeline, const Process& process, Visit visit) {
  for (const OwnedTrack& stream : timeline::tracks_of(process, TrackKind::kStream)) {
    for (const Interval& work : timeline.in_stretch(*stream.track)) {
      if (work.link && !timeline.origin_of(work).is_trial) visit(work, process.at(work.link));
    }
  }
}

}  // namespace

// Sums work by the edges of time between which it was launched.
class StepFinder::Division {
 public:
  // Its edges are the ends of the ranges of one name: the first in that domain that starts so.
  void add_ends_of_ranges(const Timeline& timeline, const Process& process, std::string_view domain,
                          std::string_view start) {
    visit_merged(timeline, timeline::tracks_of(process, TrackKind::kRanges),
                 [&](const OwnedTrack&, const Interval& range) {
                   if (range_ == 0 && timeline.names[range.name].starts_with(start) &&
                       timeline.names[timeline.details[range.detail].domain] == domain)
                     range_ = range.name;
                   if (range_ != 0 && range.name == range_ && range.start_ns >= edges_.back())
                     add_edge(range.end_ns);
                 });
  }

  void add_edge(uint64_t time_ns) {
    edges_.push_back(std::max(time_ns, edges_.back()));
    parts_.push_back(kEmpty);
  }

  void add(const Timeline& timeline, const Interval& work, const Interval& call) {
    const NameId op = timeline.origin_of(work).op;
    if (call.start_ns < edges_[at_] ||
        (at_ + 1 < edges_.size() && call.start_ns >= edges_[at_ + 1]))
      at_ = std::ranges::upper_bound(edges_, call.start_ns) - edges_.begin() - 1;
    add_to(parts_[at_], {{work.start_ns, work.end_ns},
                         nullptr,
                         0,
                         {},
                         0,
                         work.duration_ns(),
                         1,
                         timeline.details[work.detail].communicates ? work.duration_ns() : 0});
    if (at_ >= kPartsWithOperators) return;
    if (op >= operator_indexes_.size()) operator_indexes_.resize(op + 1);
    if (operator_indexes_[op] == 0)
      operators_.push_back(op), operator_indexes_[op] = operators_.size();
    operator_ns_.resize(std::max(operator_ns_.size(), at_ + 1));
    operator_ns_[at_].resize(operators_.size());
    operator_ns_[at_][operator_indexes_[op] - 1] += work.duration_ns();
  }

  // Each `together` parts from the `first` on are a step. The part after the last edge is none.
  // There are no steps unless they hold half of the work, as they do not if the optimizer's step
  // was only captured into a graph.
  [[nodiscard]] StepSums steps(const Process& process, Step::FoundBy found_by, size_t first = 0,
                               size_t together = 1) const {
    StepSums sums;
    std::vector<std::vector<double>> operator_ns(operators_.size());
    int64_t inside_less_outside = 0;
    for (const Step& part : parts_) inside_less_outside -= static_cast<int64_t>(part.launches);
    for (size_t at = first; at + together < parts_.size(); at += together) {
      Step step{kEmpty, &process, static_cast<uint32_t>(sums.steps.size()), found_by};
      for (const Step& part : std::span(parts_).subspan(at, together)) add_to(step, part);
      if (step.launches == 0) continue;
      inside_less_outside += 2 * static_cast<int64_t>(step.launches);
      if (!sums.steps.empty()) start_after(sums.steps.back(), step);
      sums.steps.push_back(step);
      for (size_t op = 0; op < operators_.size() && at + together <= kPartsWithOperators; ++op)
        operator_ns[op].push_back(time_of(op, at, at + together));
    }
    if (inside_less_outside < 0 || sums.steps.empty()) return {};
    for (size_t op = 0; op < operators_.size(); ++op) {
      std::vector<double>& times = operator_ns[op];
      if (times.size() > 1) times.erase(times.begin());  // as in typical()
      if (!times.empty()) sums.operators[operators_[op]] = {median_of(std::move(times))};
    }
    return sums;
  }

 private:
  static constexpr Step kEmpty{{UINT64_MAX, 0}};
  // An operator's typical time is of the steps among these.
  static constexpr size_t kPartsWithOperators = 1024;

  static void add_to(Step& step, const Step& more) {
    step.start_ns = std::min(step.start_ns, more.start_ns);
    step.end_ns = std::max(step.end_ns, more.end_ns);
    step.gpu_ns += more.gpu_ns;
    step.launches += more.launches;
    step.communication_ns += more.communication_ns;
  }

  static void start_after(const Step& before, Step& step) {
    const std::vector<timeline::Span>& pauses = step.process->pauses;
    const auto later = std::ranges::upper_bound(pauses, step.start_ns, {}, &timeline::Span::end_ns);
    step.start_ns = std::min(before.end_ns, step.end_ns);
    if (later != pauses.begin()) step.start_ns = std::max(step.start_ns, std::prev(later)->end_ns);
  }

  [[nodiscard]] double time_of(size_t op, size_t from, size_t to) const {
    uint64_t ns = 0;
    for (size_t at = from; at < std::min(to, operator_ns_.size()); ++at)
      ns += op < operator_ns_[at].size() ? operator_ns_[at][op] : 0;
    return static_cast<double>(ns);
  }

  NameId range_ = 0;
  std::vector<uint64_t> edges_{0};  // on the host; each part begins at one
  std::vector<Step> parts_{kEmpty};
  size_t at_ = 0;
  std::vector<NameId> operators_;
  std::vector<size_t> operator_indexes_;            // by name; one more than in operators_
  std::vector<std::vector<uint64_t>> operator_ns_;  // by part, then as in operators_
};

StepFinder::StepFinder(const Process& process)
    : process_(process),
      by_marks_(std::make_unique<Division>()),
      by_optimizer_(std::make_unique<Division>()) {}

StepFinder::~StepFinder() = default;

void StepFinder::add_stretch(const Timeline& timeline) {
  const Process& process = timeline.processes[timeline.place_of(process_)];
  if (by_repetition_) {
    std::set<uint64_t> edges;
    for (const OwnedTrack& thread : timeline::tracks_of(process, TrackKind::kCalls)) {
      for (const Interval& call : timeline.in_stretch(*thread.track)) {
        const uint32_t origin = timeline.details[call.detail].origin;
        // Its work may start long after it, and not have been read yet.
        if (origin < begins_steps_.size() && begins_steps_[origin] &&
            (call.link || (!timeline.is_last_stretch() && launching_calls_.contains(call.name))))
          edges.insert(call.start_ns);
      }
    }
    for (const uint64_t edge : edges) by_repetition_->add_edge(edge);
    visit_launched(timeline, process, [&](const Interval& work, const Interval& call) {
      by_repetition_->add(timeline, work, call);
    });
    if (!timeline.is_last_stretch()) return;
    by_repetition_->add_edge(UINT64_MAX);
    found_ = by_repetition_->steps(process_, Step::FoundBy::kRepetition, 1);
    return;
  }
  by_marks_->add_ends_of_ranges(timeline, process, "Warpglass", "step");
  by_optimizer_->add_ends_of_ranges(timeline, process, "PyTorch", "Optimizer.step#");
  places_.resize(timeline.origins.size());
  visit_launched(timeline, process, [&](const Interval& work, const Interval& call) {
    by_marks_->add(timeline, work, call);
    by_optimizer_->add(timeline, work, call);
    Place& place = places_[timeline.details[call.detail].origin];
    if (place.launches++ == 0) launching_calls_.insert(call.name);
    place.calls += &process.at(call.link) == &work ? 1 : 0;
    place.first_ns = std::min(place.first_ns, call.start_ns);
  });
}

// A loop of n steps launches from most places a multiple of n times.
StepFinder::Repetition StepFinder::find_repetition(const Timeline& timeline,
                                                   bool only_backward) const {
  constexpr size_t kFewestSteps = 3;
  constexpr double kLeastRepeated = 0.7;
  constexpr uint64_t kStepsForEachOddCall = 20;
  const auto key_of = [](const timeline::Origin& origin) {
    return std::tuple(origin.line, origin.module, origin.op, origin.is_backward);
  };
  const auto counts = [&](const timeline::Origin& origin) {
    return origin.is_python && !origin.is_trial && (origin.is_backward || !only_backward);
  };
  std::map<decltype(key_of({})), Place> places;
  uint64_t all_launches = 0;
  for (size_t origin = 0; origin < places_.size(); ++origin) {
    const Place& more = places_[origin];
    if (more.calls == 0 || !counts(timeline.origins[origin])) continue;
    Place& place = places[key_of(timeline.origins[origin])];
    place = {place.calls + more.calls, place.launches + more.launches,
             std::min(place.first_ns, more.first_ns)};
    all_launches += more.launches;
  }
  std::map<uint64_t, size_t, std::greater<>> places_by_calls;
  for (const auto& [key, place] : places) ++places_by_calls[place.calls];
  for (const auto& [steps, places_with_so_many] : places_by_calls) {
    // An epoch's last, smaller batch may take a few calls more or fewer. Of counts that close, the
    // commonest is the number of steps.
    const uint64_t slack = steps / kStepsForEachOddCall;
    const auto most = std::max_element(
        places_by_calls.lower_bound(steps + slack), places_by_calls.upper_bound(steps - slack),
        [](const auto& one, const auto& other) { return one.second < other.second; });
    if (most->second > places_with_so_many) continue;
    uint64_t repeated = 0;
    const decltype(places)::value_type* first = nullptr;
    for (const auto& entry : places) {
      const Place& place = entry.second;
      if (place.calls + slack >= steps && (place.calls + slack) % steps <= 2 * slack)
        repeated += place.launches;
      if (place.calls == steps && (first == nullptr || place.first_ns < first->second.first_ns))
        first = &entry;
    }
    if (first == nullptr || steps < kFewestSteps ||
        static_cast<double>(repeated) < kLeastRepeated * static_cast<double>(all_launches))
      continue;
    std::vector<bool> begins;
    begins.reserve(timeline.origins.size());
    for (const timeline::Origin& origin : timeline.origins)
      begins.push_back(counts(origin) && key_of(origin) == first->first);
    return {steps, std::move(begins)};
  }
  return {};
}

bool StepFinder::needs_second_pass(const Timeline& timeline) {
  using enum Step::FoundBy;
  found_ = by_marks_->steps(process_, kMarks);
  if (found_.steps.empty()) {
    const size_t parts = parts_in_round(by_optimizer_->steps(process_, kOptimizer).steps);
    found_ = by_optimizer_->steps(process_, kOptimizer, 0, parts);
  }
  if (found_.steps.empty()) {
    // An evaluation between epochs repeats the forward pass too, but not the backward pass.
    const Repetition of_all = find_repetition(timeline, false);
    const Repetition of_backward = find_repetition(timeline, true);
    begins_steps_ = (of_backward.steps > of_all.steps ? of_backward : of_all).begins_steps;
  }
  if (!begins_steps_.empty()) by_repetition_ = std::make_unique<Division>();
  return by_repetition_ != nullptr;
}

StepSums StepFinder::finish(const std::vector<timeline::GpuUseFinder::Delay>& delays) {
  for (const auto& delay : delays) {
    if (delay.process != &process_) continue;
    const auto step = std::ranges::lower_bound(found_.steps, delay.end_ns, {}, &Step::end_ns);
    if (step != found_.steps.end() && step->start_ns <= delay.start_ns)
      step->recording_ns += delay.recording_ns;
  }
  found_.most_in_process = found_.steps.size();
  for (const Step& step : found_.steps) {
    const uint64_t ns = step.gpu_ns - step.communication_ns;
    if (process_.rank) found_.over_ranks.push_back({{1, ns, ns, ns}, {step, &process_}});
  }
  return std::move(found_);
}

void StepSums::add(StepSums&& more) {
  halvings = std::max(halvings, more.halvings);
  std::ranges::copy_if(more.steps, std::back_inserter(steps),
                       [&](const Step& step) { return is_kept(step, halvings); });
  most_in_process = std::max(most_in_process, more.most_in_process);
  over_ranks.resize(std::max(over_ranks.size(), more.over_ranks.size()));
  for (size_t at = 0; at < more.over_ranks.size(); ++at) {
    StepOverRanks& all = over_ranks[at];
    if (all.work.count == 0 || more.over_ranks[at].work.max_ns > all.work.max_ns)
      all.slowest = more.over_ranks[at].slowest;
    all.work.add(more.over_ranks[at].work);
  }
  for (auto& [op, times] : more.operators) timeline::move_to_end(operators[op], times);
}

void StepSums::thin_out() {
  constexpr size_t kEnoughSteps = 16'384;
  while (steps.size() > kEnoughSteps) {
    ++halvings;
    std::erase_if(steps, [&](const Step& step) { return !is_kept(step, halvings); });
  }
}

}  // namespace warpglass::analysis::python
