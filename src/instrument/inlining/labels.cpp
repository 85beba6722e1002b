#include "instrument/inlining/labels.h"

#include <algorithm>

namespace warpglass::instrument {
namespace {

using Probing = CodeModel::Probing;

constexpr double kOutOfTheQuestion = 1e12;
constexpr double kMisleading = 1e8;
constexpr int kSmoothingRounds = 4;
// Bounds the work for a block into which very many functions were inlined.
constexpr size_t kMostChoices = 64;

// Finds the cheapest labels for one block at a time, given those of its neighbours.
class Labeller {
 public:
  Labeller(const FrameTree& tree, const CodeModel& model, const std::vector<bool>& shown,
           double cycles_per_change)
      : tree_(tree),
        model_(model),
        change_(cycles_per_change),
        labels_(model.steps.size(), kOwnCode) {
    for (FrameId frame : tree.innermost) {
      while (frame != kAnyFrame && !shown[frame]) frame = tree.frames[frame].parent;
      wanted_.push_back(frame);
    }
  }

  Labels label() {
    for (int round = 0; round <= kSmoothingRounds; ++round) {
      counts_on_others_ = round <= kSmoothingRounds / 2;
      for (const CodeModel::Block& block : model_.blocks) {
        if (block.runs > 0) label_block(block, round > 0);
      }
    }
    return std::move(labels_);
  }

 private:
  [[nodiscard]] std::vector<FrameId> choices_for(const CodeModel::Block& block,
                                                 bool with_neighbours) const {
    std::vector<FrameId> choices;
    const auto add = [&](FrameId frame) {
      if (frame == kAnyFrame || std::ranges::count(choices, frame) > 0) return;
      if (choices.size() < kMostChoices) choices.push_back(frame);
    };
    add(kOwnCode);
    if (with_neighbours) {
      for (const uint32_t before : block.previous) add(labels_[model_.blocks[before].end - 1]);
      for (const uint32_t after : block.next) add(labels_[model_.blocks[after].begin]);
    }
    for (uint32_t step = block.begin; step < block.end; ++step) add(wanted_[step]);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (size_t i = 0; i < choices.size(); ++i) add(tree_.frames[choices[i]].parent);
    return choices;
  }

  // Time that counts to a caller is only vague, but time that counts to another function is wrong.
  [[nodiscard]] double cost_of(uint32_t step, FrameId label) const {
    const FrameId deepest = model_.steps[step].deepest;
    if (deepest != kAnyFrame && tree_.common_ancestor(deepest, label) != label) return kMisleading;
    const FrameId wanted = wanted_[step];
    if (wanted == kAnyFrame || wanted == label) return 0;
    const double weight = tree_.common_ancestor(wanted, label) == label ? 1 : 1.5;
    return weight * model_.steps[step].cycles;
  }

  [[nodiscard]] double cost_of_change(uint32_t step) const {
    const Probing probing = model_.steps[step].probing;
    return probing == Probing::kBarred ? kOutOfTheQuestion
           : probing == Probing::kCall ? 0
                                       : change_;
  }

  [[nodiscard]] double cost_of_entering(const CodeModel::Block& block, FrameId label) const {
    bool changes = block.begin == 0 && label != kOwnCode;
    for (const uint32_t before : block.previous) {
      const uint32_t last = model_.blocks[before].end - 1;
      changes = changes || (last != block.end - 1 && labels_[last] != label);
    }
    return changes ? cost_of_change(block.begin) : 0;
  }

  // A probe at the top of a loop would run in every trip, so it is better made before the loop.
  [[nodiscard]] double cost_of_leaving(const CodeModel::Block& block, FrameId label) const {
    double cost = 0;
    for (const uint32_t after : block.next) {
      const CodeModel::Block& next = model_.blocks[after];
      if (next.begin == block.begin || labels_[next.begin] == label) continue;
      const bool has_probe_anyway = std::ranges::any_of(next.previous, [&](uint32_t other) {
        const uint32_t last = model_.blocks[other].end - 1;
        return last != block.end - 1 && labels_[last] != labels_[next.begin];
      });
      if (has_probe_anyway && !counts_on_others_) continue;
      cost += cost_of_change(next.begin) * next.runs / block.runs;
    }
    return cost;
  }

  void label_block(const CodeModel::Block& block, bool with_neighbours) {
    const std::vector<FrameId> choices = choices_for(block, with_neighbours);
    const size_t count = choices.size();
    std::vector<double> costs(count);
    std::vector<uint8_t> came_from((block.end - block.begin) * count);
    const auto cheapest = [&] { return std::ranges::min_element(costs) - costs.begin(); };
    for (size_t i = 0; i < count && with_neighbours; ++i)
      costs[i] = cost_of_entering(block, choices[i]);
    for (uint32_t step = block.begin; step < block.end; ++step) {
      const size_t best = cheapest();
      const double changed =
          costs[best] + (step == block.begin ? kOutOfTheQuestion : cost_of_change(step));
      for (size_t i = 0; i < count; ++i) {
        came_from[(step - block.begin) * count + i] = changed < costs[i] ? best : i;
        costs[i] = std::min(costs[i], changed) + cost_of(step, choices[i]);
      }
    }
    for (size_t i = 0; i < count && with_neighbours; ++i)
      costs[i] += cost_of_leaving(block, choices[i]);
    size_t choice = cheapest();
    for (uint32_t step = block.end; step-- > block.begin;) {
      labels_[step] = choices[choice];
      choice = came_from[(step - block.begin) * count + choice];
    }
  }

  const FrameTree& tree_;
  const CodeModel& model_;
  double change_;
  bool counts_on_others_ = true;  // at first, a block does its part towards saving a probe
  std::vector<FrameId> wanted_;
  Labels labels_;
};

}  // namespace

Labels label_code(const FrameTree& tree, const CodeModel& model, const std::vector<bool>& shown,
                  double cycles_per_change) {
  return Labeller(tree, model, shown, cycles_per_change).label();
}

std::vector<FrameChange> find_changes(const CodeModel& model, const Labels& labels) {
  std::vector<FrameChange> changes;
  for (const CodeModel::Block& block : model.blocks) {
    for (uint32_t step = block.begin; step < block.end && block.runs > 0; ++step) {
      FrameChange change{step, block.runs, labels[step]};
      const auto comes_from = [&](FrameId frame) {
        if (frame != change.to) change.from.push_back(frame);
      };
      if (step == 0) comes_from(kOwnCode);
      if (step > block.begin) comes_from(labels[step - 1]);
      for (size_t i = 0; step == block.begin && i < block.previous.size(); ++i) {
        comes_from(labels[model.blocks[block.previous[i]].end - 1]);
      }
      if (!change.from.empty() && model.steps[step].probing != Probing::kCall)
        changes.push_back(std::move(change));
    }
  }
  return changes;
}

}  // namespace warpglass::instrument
