#include "instrument/inlining/frame_choice.h"

#include <algorithm>
#include <set>

namespace warpglass::instrument {
namespace {

constexpr uint32_t kFewestInstructions = 12;
constexpr double kFewestCyclesInStay = 150;  // the timer steps by about 55
constexpr double kCyclesOfPlainProbe = 400;
constexpr double kCyclesOfQuickProbe = 230;
constexpr double kCyclesPerChange = 75;
constexpr double kCyclesPerChosenChange = 2;

// Shares of the function's own time that probes may add: in all, and for frames that are short
// beside their probes. A kernel's start costs several probes, so a few more matter little there.
constexpr double kBudget = 0.6;
constexpr double kBudgetForShortFrames = 0.3;
constexpr double kFreeProbesInKernel = 6;
constexpr double kMostMissed = 0.25;

// The toolkit's wrappers around single instructions, such as atomicAdd, say nothing new.
bool is_intrinsic(const FrameTree::Frame& frame) {
  const std::string_view path = frame.first_line.file;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.ends_with("_intrinsics.hpp") || name.ends_with("_atomic_functions.hpp") ||
         name == "device_functions.hpp";
}

bool is_large(const FrameTree::Frame& frame) {
  return frame.instructions >= kFewestInstructions && !is_intrinsic(frame);
}

// Adds frames one at a time, the cheapest first, and never one without its parent.
class FrameChooser {
 public:
  FrameChooser(const FrameTree& tree, const CodeModel& model, const Labels& labels,
               double probe_cycles)
      : tree_(tree),
        probe_cycles_(probe_cycles),
        calls_(model.calls),
        changes_(find_changes(model, labels)),
        uses_(tree.frames.size()) {
    for (const CodeModel::Block& block : model.blocks) {
      for (uint32_t step = block.begin; step < block.end; ++step) {
        uses_[labels[step]].cycles += block.runs * model.steps[step].cycles;
      }
    }
    for (auto frame = static_cast<FrameId>(uses_.size()); --frame > kOwnCode;) {
      uses_[tree.frames[frame].parent].cycles += uses_[frame].cycles;
      uses_[tree.frames[frame].parent].children.push_back(frame);
    }
    for (size_t index = 0; index < changes_.size(); ++index) note_crossings(index);
  }

  // A function's total would mislead if it left out some of its copies, so those go together.
  std::vector<bool> choose(bool is_kernel) {
    for (std::set<std::string_view> left_out;;) {
      std::vector<bool> shown = choose_without(left_out, is_kernel);
      std::map<std::string_view, double> cycles_shown;
      std::map<std::string_view, double> cycles_missed;
      for (FrameId frame = 1; frame < shown.size(); ++frame) {
        (shown[frame] ? cycles_shown : cycles_missed)[tree_.frames[frame].symbol] +=
            uses_[frame].cycles;
      }
      const size_t before = left_out.size();
      for (const auto& [symbol, cycles] : cycles_shown) {
        if (cycles_missed[symbol] > kMostMissed * cycles) left_out.insert(symbol);
      }
      if (left_out.size() == before) return shown;
    }
  }

 private:
  std::vector<bool> choose_without(const std::set<std::string_view>& left_out, bool is_kernel) {
    paid_.assign(changes_.size(), false);
    // Its own call and return have probes already, and so have those that it makes. They count in
    // full even if quick: short functions make most records, which the host must keep up with.
    const double allowance =
        kCyclesOfPlainProbe * ((is_kernel ? kFreeProbesInKernel : -2) - 2 * calls_);
    double left = kBudget * uses_[kOwnCode].cycles + allowance;
    double left_for_short = kBudgetForShortFrames * uses_[kOwnCode].cycles + allowance;
    std::vector<bool> shown(uses_.size());
    shown[kOwnCode] = true;
    for (std::vector<FrameId> waiting = uses_[kOwnCode].children; !waiting.empty();) {
      const auto cheapest = std::ranges::min_element(waiting, {}, [&](FrameId frame) {
        return std::pair(cost_of(frame), -uses_[frame].cycles);
      });
      const FrameId frame = *cheapest;
      waiting.erase(cheapest);
      const Use& use = uses_[frame];
      const double cost = cost_of(frame);
      const bool is_short = cost > kBudget * use.cycles;
      if (use.cycles == 0 || use.cycles < kFewestCyclesInStay * use.entries ||
          cost > std::max(left, 0.0) || (is_short && cost > std::max(left_for_short, 0.0)) ||
          left_out.contains(tree_.frames[frame].symbol)) {
        continue;
      }
      shown[frame] = true;
      left -= cost;
      if (is_short) left_for_short -= cost;
      for (const size_t change : use.changes) paid_[change] = true;
      waiting.insert(waiting.end(), use.children.begin(), use.children.end());
    }
    return shown;
  }

  struct Use {
    double cycles = 0;  // with its children's
    double entries = 0;
    std::set<size_t> changes;  // those that lead into it or out of it
    std::vector<FrameId> children;
  };

  void note_crossings(size_t index) {
    const FrameChange& change = changes_[index];
    for (const FrameId from : change.from) {
      const FrameId common = tree_.common_ancestor(from, change.to);
      for (FrameId left = from; left != common; left = tree_.frames[left].parent) {
        uses_[left].changes.insert(index);
      }
      for (FrameId entered = change.to; entered != common; entered = tree_.frames[entered].parent) {
        if (uses_[entered].changes.insert(index).second) uses_[entered].entries += change.runs;
      }
    }
  }

  [[nodiscard]] double cost_of(FrameId frame) const {
    double runs = 0;
    for (const size_t change : uses_[frame].changes)
      runs += paid_[change] ? 0 : changes_[change].runs;
    return runs * probe_cycles_;
  }

  const FrameTree& tree_;
  double probe_cycles_;
  double calls_;
  std::vector<FrameChange> changes_;
  std::vector<bool> paid_;
  std::vector<Use> uses_;
};

}  // namespace

bool has_large_frame(const FrameTree& tree) { return std::ranges::any_of(tree.frames, is_large); }

Labels label_affordable_frames(const FrameTree& tree, const CodeModel& model, bool is_kernel,
                               bool is_quick) {
  std::vector<bool> shown;
  shown.reserve(tree.frames.size());
  for (const FrameTree::Frame& frame : tree.frames) {
    shown.push_back(shown.empty() || (shown[frame.parent] && is_large(frame)));
  }
  const Labels with_all = label_code(tree, model, shown, kCyclesPerChange);
  shown = FrameChooser(tree, model, with_all, is_quick ? kCyclesOfQuickProbe : kCyclesOfPlainProbe)
              .choose(is_kernel);
  return label_code(tree, model, shown, kCyclesPerChange);
}

Labels label_chosen_frames(const FrameTree& tree, const CodeModel& model,
                           const std::vector<bool>& shown) {
  return label_code(tree, model, shown, kCyclesPerChosenChange);
}

}  // namespace warpglass::instrument
