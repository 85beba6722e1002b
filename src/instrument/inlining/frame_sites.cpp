#include "instrument/inlining/frame_sites.h"

#include <algorithm>

#include "instrument/calls/site_probe.h"
#include "instrument/inlining/frame_choice.h"

namespace warpglass::instrument {
namespace {

using binary::kInstructionBytes;

// Copies a tree's frames into the site table, as sites come to need them.
class FrameNumbers {
 public:
  FrameNumbers(const FrameTree& tree, const std::vector<bool>& shown,
               std::vector<InlinedFrame>& table)
      : tree_(tree), shown_(shown), table_(table), numbers_{{kOwnCode, kNoFrame}} {}

  uint32_t number_of(FrameId id) {
    if (const auto known = numbers_.find(id); known != numbers_.end()) return known->second;
    const FrameTree::Frame& frame = tree_.frames[id];
    const FrameTree::Frame* outermost = &frame;
    while (!shown_[outermost->parent]) outermost = &tree_.frames[outermost->parent];
    const uint32_t parent = number_of(outermost->parent);
    table_.push_back({tree_.function, parent, frame.offset, frame.symbol, frame.first_line.file,
                      frame.first_line.line, outermost->call.file, outermost->call.line});
    return numbers_[id] = static_cast<uint32_t>(table_.size() - 1);
  }

  std::vector<uint32_t> crossed_by(const FrameChange& change) {
    std::vector<uint32_t> crossed;
    for (const FrameId from : change.from) {
      const FrameId common = tree_.common_ancestor(from, change.to);
      for (FrameId id : {from, change.to}) {
        for (; id != common; id = tree_.frames[id].parent) {
          if (shown_[id]) crossed.push_back(number_of(id));
        }
      }
    }
    return crossed;
  }

 private:
  const FrameTree& tree_;
  const std::vector<bool>& shown_;
  std::vector<InlinedFrame>& table_;
  std::map<FrameId, uint32_t> numbers_;
};

// At one instruction, a thread enters a function, then a frame, and then calls, returns or exits.
std::pair<uint32_t, int> passing_order(const SiteWithFrames& each) {
  const Site& site = each.site;
  const bool is_entry =
      site.kind == SiteKind::kKernelEntry || site.kind == SiteKind::kFunctionEntry;
  return {site.offset, is_entry ? 0 : site.kind == SiteKind::kFrameChange ? 1 : 2};
}

}  // namespace

FrameSites::FrameSites(ByteView cubin, const binary::CodeMap& map,
                       const std::vector<uint32_t>& sections, const RewriteOptions& options)
    : options_(options) {
  if (options.trace_phases) {
    phases_.emplace(cubin, map, sections);
    sections_ = sections;
  }
  if (!options.trace_calls || !options.trace_inlined || phases_) return;
  trees_ = read_frame_trees(cubin, map, sections);
  for (auto& [section, trees] : trees_) {
    std::erase_if(trees, [&](const FrameTree& tree) {
      if (options.inlined_only_in_kernels &&
          map.functions[tree.function].kind != FunctionKind::kKernel)
        return true;
      return options.selects_inlined ? std::ranges::count(selected_in(tree), true) == 1
                                     : !has_large_frame(tree);
    });
  }
  std::erase_if(trees_, [](const auto& section) { return section.second.empty(); });
  for (const auto& [section, trees] : trees_) sections_.push_back(section);
}

std::vector<bool> FrameSites::selected_in(const FrameTree& tree) const {
  std::vector<bool> selected(tree.frames.size(), true);
  for (FrameId id = 1; id < selected.size() && options_.selects_inlined; ++id) {
    selected[id] = options_.selects_inlined(tree.frames[id].symbol);
  }
  return selected;
}

std::vector<SiteWithFrames> FrameSites::sites_of(const Patcher& patcher,
                                                 const binary::CodeSection& section, ProbeKind kind,
                                                 RewrittenCubin& result) const {
  std::vector<SiteWithFrames> sites;
  sites.reserve(section.sites.size());
  for (const Site& site : section.sites) sites.push_back({site});
  if (phases_ && !patcher.flow().empty()) {
    phases_->add(patcher, section, kind, sites, result);
    std::ranges::stable_sort(sites, {}, passing_order);
  }
  const auto trees = trees_.find(section.index);
  if (trees == trees_.end() || patcher.flow().empty()) return sites;
  const ProbeNeeds needs = SiteProbe::needs({});
  for (const FrameTree& tree : trees->second) {
    const Function& function = patcher.map().functions[tree.function];
    const auto hazard_at = [&](uint32_t offset) {
      return patcher.hazard_at(section.index, offset, needs);
    };
    const auto give_up = [&](Hazard hazard) {
      result.inlining_losses.push_back({function.symbol, std::string(describe(hazard))});
    };
    // What bars a probe at a function's start bars it everywhere.
    if (const auto hazard = hazard_at(tree.begin); hazard && hazard != Hazard::kFixedInPlace) {
      give_up(*hazard);
      continue;
    }
    // A call that is only counted is written too late to tell the frame.
    const CodeModel model = model_code(patcher, section, tree, needs, kind != ProbeKind::kCounting);
    const std::vector<bool> selected = selected_in(tree);
    const Labels labels =
        options_.selects_inlined
            ? label_chosen_frames(tree, model, selected)
            : label_affordable_frames(tree, model, function.kind == FunctionKind::kKernel,
                                      kind != ProbeKind::kPlain);
    const std::vector<FrameChange> changes = find_changes(model, labels);
    const auto offset_of = [&](const FrameChange& change) {
      return tree.begin + change.step * kInstructionBytes;
    };
    // With one change missing, time would count to the wrong function.
    const auto barred = std::ranges::find_if(changes, [&](const FrameChange& change) {
      return hazard_at(offset_of(change)).has_value();
    });
    if (barred != changes.end()) {
      give_up(*hazard_at(offset_of(*barred)));
      continue;
    }
    FrameNumbers numbers(tree, selected, result.sites.frames);
    for (auto& [site, crossed, site_stamps] : sites) {
      if (site.function != tree.function || !is_call(site.kind)) continue;
      site.frame = numbers.number_of(labels[(site.offset - tree.begin) / kInstructionBytes]);
    }
    for (const FrameChange& change : changes) {
      sites.push_back({{SiteKind::kFrameChange, tree.function, offset_of(change), kNoFunction,
                        numbers.number_of(change.to)},
                       numbers.crossed_by(change)});
    }
  }
  std::ranges::stable_sort(sites, {}, passing_order);
  return sites;
}

}  // namespace warpglass::instrument
