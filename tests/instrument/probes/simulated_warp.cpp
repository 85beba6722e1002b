#include "instrument/probes/simulated_warp.h"

#include <utility>

#include "base/error.h"

namespace warpglass::test {

using instrument::Op;
using instrument::Step;
using instrument::Term;

class SimulatedWarp::Run {
 public:
  Run(SimulatedWarp& warp, const instrument::AllocatedSteps& code, const Lanes& lanes)
      : warp_(warp), code_(code), lanes_(lanes) {}

  void to_end() {
    std::map<uint32_t, size_t> loops;
    const std::vector<Step>& steps = code_.code.steps;
    for (size_t i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      if (step.op == Op::kLoopStart) loops[step.detail] = i;
      if (step.op == Op::kRepeat) {
        const uint32_t wanting = lanes_where([&](unsigned lane) { return holds(step.a, lane); });
        if (wanting != 0 && wanting != lanes_.active) fail("the probe splits the warp");
        if (wanting != 0) i = loops.at(step.detail);
      } else if (step.op != Op::kLoopStart) {
        run_step(step);
      }
    }
  }

 private:
  template <typename Holds>
  uint32_t lanes_where(Holds holds) const {
    uint32_t mask = 0;
    for (unsigned lane = 0; lane < 32; ++lane) {
      if ((lanes_.active >> lane & 1) != 0 && holds(lane)) mask |= 1U << lane;
    }
    return mask;
  }

  uint32_t& home(Term term, unsigned lane) {
    const auto [group, word] = code_.homes[term.number];
    const size_t first = code_.code.values[term.number] == 0 ? 64 : 0;
    return registers_[lane][first + 2 * size_t{group} + word + term.word];
  }

  uint32_t word(Term term, unsigned lane) {
    if (term.kind == Term::Kind::kValue) return home(term, lane) ^ (term.negated ? 1 : 0);
    if (term.is_constant()) return term.number;
    if (term.number == 0) return (lanes_.guard >> lane & 1) ^ (term.negated ? 1 : 0);
    return static_cast<uint32_t>(lanes_.addresses[lane] >> 32 * (term.number - 2));
  }
  bool holds(Term term, unsigned lane) { return word(term, lane) != 0; }
  uint64_t number(Term term, unsigned words, unsigned lane) {
    return word(term, lane) | (words == 2 ? uint64_t{word(term.next(), lane)} << 32 : 0);
  }

  void run_step(const Step& step) {
    const uint32_t acting = lanes_where([&](unsigned lane) { return holds(step.guard, lane); });
    std::map<unsigned, uint64_t> results;
    for (unsigned lane = 0; lane < 32; ++lane) {
      if ((acting >> lane & 1) != 0) results[lane] = result_of(step, lane);
    }
    if (step.result.is_constant()) return;
    for (const auto& [lane, result] : results) {
      home(step.result, lane) = static_cast<uint32_t>(result);
      if (step.words()[3] == 2) home(step.result.next(), lane) = result >> 32;
    }
  }

  uint64_t result_of(const Step& step, unsigned lane) {
    const auto words = step.words();
    const uint64_t a = number(step.a, words[0], lane);
    const uint64_t b = number(step.b, words[1], lane);
    switch (step.op) {
      case Op::kBallot:
        return lanes_where([&](unsigned other) { return holds(step.a, other); });
      case Op::kMatch:
        return lanes_where([&](unsigned other) { return number(step.a, words[0], other) == a; });
      case Op::kShuffle:
        return word(step.a, b % 32);
      case Op::kSpecial:  // the lane, the thread's x, the lanes below; all others are 0
        return step.detail == 0 || step.detail == 0x21 ? lane
               : step.detail == 0x39                   ? (1U << lane) - 1
                                                       : 0;
      case Op::kLaunchConstant:
        return step.detail == 0 ? 32 : 1;
      case Op::kLoadTable:
        return load<uint64_t>(warp_.tables_, a + step.detail);
      case Op::kStore:
        return warp_.memory_.at(a / 8) = b;
      case Op::kReduce:
      case Op::kAtomicAdd: {
        uint64_t& held = warp_.memory_.at(a / 8);
        return std::exchange(held, step.detail == 0 ? held + b : std::max(held, b));
      }
      default:
        return step.op > Op::kDiffer
                   ? 0
                   : evaluate(step.op, step.detail, a, b, number(step.c, words[2], lane));
    }
  }

  SimulatedWarp& warp_;
  const instrument::AllocatedSteps& code_;
  const Lanes& lanes_;
  std::array<std::array<uint32_t, 80>, 32> registers_{};
};

SimulatedWarp::SimulatedWarp(const instrument::ProbeFile& file)
    : file_(file),
      declared_{{file.name(), file.figures(), {{ProbedSpan()}}}},
      regions_(collect::lay_out_figures(declared_, {1, 1}, 1 << 12, 0)),
      memory_(regions_.back().start + regions_.back().words()) {
  for (const collect::FigureRegion& each : regions_) {
    append(tables_, instrument::FigureTable{8 * each.start, each.rows, each.copies - 1});
  }
}

void SimulatedWarp::run(uint32_t where, const Lanes& lanes, uint8_t width) {
  const instrument::Trigger trigger{.where = where,
                                    .conditions = {{{0}, {}}},
                                    .width = width,
                                    .address = {.base = 2, .base_is_pair = true}};
  for (const instrument::ProbeFile::Probe& probe : file_.probes()) {
    if ((probe.where & where) != 0) Run(*this, file_.specialize(probe, trigger), lanes).to_end();
  }
}

const collect::FigureRegion& SimulatedWarp::region(const std::string& figure) const {
  for (const collect::FigureRegion& each : regions_) {
    if (each.figure->name == figure) return each;
  }
  fail("there is no figure {}", figure);
}

std::vector<uint64_t> SimulatedWarp::values(const std::string& figure) const {
  const collect::FigureRegion& place = region(figure);
  std::vector<uint64_t> totals;
  uint64_t lost = 0;
  place.add_to(std::span(memory_).subspan(place.start, place.cleared_words()), totals, lost);
  return totals;
}

std::vector<std::vector<uint64_t>> SimulatedWarp::records(const std::string& figure) const {
  const collect::FigureRegion& place = region(figure);
  std::vector<std::vector<uint64_t>> all;
  for (const uint64_t* next = &memory_[place.start + 1]; all.size() < values(figure)[0];
       next += place.row_words()) {
    all.emplace_back(next, next + place.row_words());
  }
  return all;
}

}  // namespace warpglass::test
