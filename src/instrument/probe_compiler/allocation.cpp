#include "instrument/probe_compiler/allocation.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "instrument/probe_compiler/step_order.h"

namespace warpglass::instrument {
namespace {

// Step i reads at the time 2i and writes at 2i + 1, so its result may replace an operand.
struct Lifetime {
  size_t first = SIZE_MAX;
  std::array<size_t, 2> last{};  // of each word
};

std::vector<Lifetime> lifetimes_of(const Steps& code) {
  std::vector<Lifetime> lives(code.values.size());
  std::map<uint32_t, size_t> loop_starts;
  std::vector<std::pair<size_t, size_t>> loops;
  for (size_t i = 0; i < code.steps.size(); ++i) {
    const Step& step = code.steps[i];
    const auto touch = [&](Term term, unsigned words, size_t time) {
      if (term.kind != Term::Kind::kValue) return;
      Lifetime& life = lives[term.number];
      life.first = std::min(life.first, time);
      std::fill_n(life.last.begin() + term.word, words, time);
    };
    const auto words = step.words();
    // A load that overwrote its own address would have to wait for the earlier loads from there.
    touch(step.a, words[0], step.op == Op::kLoadTable ? 2 * i + 1 : 2 * i);
    touch(step.b, words[1], 2 * i);
    touch(step.c, words[2], 2 * i);
    touch(step.guard, 1, 2 * i);
    touch(step.result, words[3], 2 * i + 1);
    if (step.op == Op::kLoopStart) loop_starts[step.detail] = 2 * i;
    if (step.op == Op::kRepeat) loops.emplace_back(loop_starts[step.detail], 2 * i);
  }
  // What enters a loop is needed in its next turn too. The loops stand in the order of their ends.
  for (const auto& [start, end] : loops) {
    for (Lifetime& life : lives) {
      for (size_t& last : life.last) {
        if (life.first < start && last > start) last = std::max(last, end);
      }
    }
  }
  return lives;
}

// Each word of each group, with the times at which it is needed.
class RegisterPool {
 public:
  AllocatedSteps::Home take(unsigned words, const Lifetime& life) {
    std::optional<AllocatedSteps::Home> best;
    for (size_t group = 0; group < groups_.size(); ++group) {
      const auto& held = groups_[group];
      for (size_t word = 0; word + words <= held.size(); word += words) {
        const bool free =
            is_free(held[word], life, 0) && is_free(held[word + words - 1], life, words - 1);
        if (!free || (best && groups_[best->group].size() <= held.size())) continue;
        best = {static_cast<uint8_t>(group), static_cast<uint8_t>(word)};
      }
    }
    if (!best) best = grow(words, life);
    for (unsigned word = 0; word < words; ++word) {
      groups_[best->group][best->word + word].emplace_back(life.first, life.last[word]);
    }
    return *best;
  }

  [[nodiscard]] std::vector<uint8_t> sizes() const {
    std::vector<uint8_t> sizes(groups_.size());
    std::ranges::transform(groups_, sizes.begin(), std::ranges::size);
    return sizes;
  }

 private:
  using Times = std::vector<std::pair<size_t, size_t>>;

  static bool is_free(const Times& times, const Lifetime& life, unsigned word) {
    return std::ranges::all_of(times, [&](const auto& time) {
      return time.second < life.first || time.first > std::max(life.first, life.last[word]);
    });
  }

  // A free single register becomes a pair, before a new group is made.
  AllocatedSteps::Home grow(unsigned words, const Lifetime& life) {
    auto group = std::ranges::find_if(
        groups_, [&](auto& held) { return held.size() == 1 && is_free(held[0], life, 0); });
    if (group == groups_.end()) group = groups_.emplace(groups_.end());
    group->resize(words);
    return {static_cast<uint8_t>(group - groups_.begin()), 0};
  }

  std::vector<std::vector<Times>> groups_;
};

// In the order of time, single words may split all pairs. With the pairs first, they fill the gaps.
enum class Packing { kInTime, kPairsFirst };

AllocatedSteps assign_homes(Steps code, Packing packing = Packing::kInTime) {
  const std::vector<Lifetime> lives = lifetimes_of(code);
  std::vector<size_t> order(lives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t value) {
    return std::pair(packing == Packing::kPairsFirst && code.values[value] < 2, lives[value].first);
  });
  AllocatedSteps result{.homes = std::vector<AllocatedSteps::Home>(lives.size())};
  RegisterPool registers;
  RegisterPool predicates;
  for (const size_t value : order) {
    if (lives[value].first == SIZE_MAX) continue;
    const unsigned words = code.values[value];
    result.homes[value] =
        (words == 0 ? predicates : registers).take(std::max(words, 1U), lives[value]);
  }
  result.groups = registers.sizes();
  result.predicates = static_cast<unsigned>(predicates.sizes().size());
  result.code = std::move(code);
  return result;
}

unsigned registers_of(const AllocatedSteps& steps) {
  return std::accumulate(steps.groups.begin(), steps.groups.end(), 0U);
}

}  // namespace

AllocatedSteps allocate_registers(Steps code) {
  constexpr unsigned kFewRegisters = 8;
  code = without_needless_copies(std::move(code));
  AllocatedSteps best = assign_homes(code);
  for (size_t reach = code.steps.size(); best.predicates > kMostProbePredicates && reach > 0;
       reach /= 2) {
    best = assign_homes(with_conditions_as_words(code, reach));
  }
  code = best.code;
  if (registers_of(best) > kMostProbeRegisters) {
    best = assign_homes(with_questions_repeated(std::move(code)), Packing::kPairsFirst);
  } else if (AllocatedSteps early = assign_homes(with_slow_steps_first(std::move(code)));
             registers_of(early) <= std::max(registers_of(best), kFewRegisters)) {
    best = std::move(early);
  }
  if (registers_of(best) > kMostProbeRegisters || best.predicates > kMostProbePredicates) {
    fail(
        "it needs {} registers at once, and a probe has {}.\n  Use 32-bit numbers where they will "
        "do, or split it into several probes.",
        registers_of(best), kMostProbeRegisters);
  }
  return best;
}

}  // namespace warpglass::instrument
