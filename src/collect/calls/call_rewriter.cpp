#include "collect/calls/call_rewriter.h"

#include "base/process.h"
#include "instrument/patching/self_test.h"

namespace warpglass::collect {

instrument::ProbeKind best_probes(const format::Settings& settings) {
  using enum instrument::ProbeKind;
  return environment_value("WARPGLASS_QUICK_PROBES") == "0" ? kPlain
         : settings.phases                                  ? kQuick
         : settings.light                                   ? kCounting
                                                            : kBrief;
}

instrument::FoldWish CallRewriter::wish_for(const instrument::FoldGroup::Member& function) const {
  const format::Settings& settings = core_.settings;
  if (!settings.fold.empty() && fold_.selects(function.symbol)) return instrument::FoldWish::kFold;
  const bool is_kept = (function.is_inlined && !settings.inlined_functions.empty()) ||
                       (!settings.keep.empty() && keep_.selects(function.symbol));
  return is_kept ? instrument::FoldWish::kKeep : instrument::FoldWish::kNone;
}

// The report folds what was named even where the probes cannot.
void CallRewriter::start_folding(instrument::RewrittenCubin& result) {
  const auto is_named = [this](const instrument::FoldGroup::Member& function) {
    return wish_for(function) == instrument::FoldWish::kFold;
  };
  for (const Function& function : result.sites.functions) {
    if (function.kind == FunctionKind::kDevice && is_named({function.symbol}))
      folding_.note_folded({function.symbol});
  }
  for (const InlinedFrame& frame : result.sites.frames) {
    if (is_named({frame.symbol, true})) folding_.note_folded({frame.symbol, true});
  }
  for (instrument::FoldGroup& group : result.fold_groups) {
    uint64_t named = 0;
    for (size_t i = 0; i < group.members.size(); ++i)
      named |= uint64_t{is_named(group.members[i])} << i;
    next_fold_group_ = group.number + 1;
    folding_.add(std::move(group), named);
  }
}

instrument::RewriteOptions CallRewriter::options() const {
  const format::Settings& settings = core_.settings;
  instrument::RewriteOptions options{next_site_, [this](const std::string& symbol) {
                                       return core_.selector.filter().selects(symbol);
                                     }};
  options.probes = best_probes(settings);
  options.wish_for = [this](const auto& function) { return wish_for(function); };
  options.first_fold_group = next_fold_group_;
  options.trace_inlined = settings.inlined;
  options.trace_phases = settings.phases;
  options.inlined_only_in_kernels = settings.inlined_only_in_kernels;
  const format::Selection& selection = settings.selection;
  options.keep_original = selection.sample_blocks > 1 || selection.counts_launches() ||
                          core_.selector.depends_on_host();
  if (!settings.inlined_functions.empty())
    options.selects_inlined = [this](const std::string& symbol) {
      return functions_.selects(symbol);
    };
  const auto self_test =
      static_cast<unsigned>(strtoul(environment_value("WARPGLASS_SELF_TEST").c_str(), nullptr, 10));
  if (self_test != 0) {
    options.add_probes = [self_test](instrument::Patcher& patcher,
                                     const std::vector<uint32_t>& sections) {
      instrument::add_scramblers(patcher, sections, self_test);
    };
  }
  return options;
}

Bytes CallRewriter::rewrite_cubin(Bytes cubin, ProbedImage& probed) {
  using Kind = format::Loss::Kind;
  if (core_.selector.depends_on_host()) core_.code.add_original(cubin);
  const std::lock_guard lock(mutex_);
  const instrument::RewriteOptions chosen = options();
  instrument::RewrittenCubin result = instrument::rewrite_cubin(cubin, chosen);
  for (const instrument::InliningLoss& loss : result.inlining_losses)
    core_.recording.write(
        format::Loss{Kind::kInlinedNotShown, loss.symbol, loss.cause, loss.count});
  for (const instrument::SkippedKernel& kernel : result.phase_losses)
    core_.recording.write(format::Loss{Kind::kPhasesNotShown, kernel.symbol, kernel.reason});
  for (const instrument::SkippedKernel& kernel : result.skipped)
    core_.recording.write(format::Loss{Kind::kKernelNotTraced, kernel.symbol, kernel.reason});
  if (result.image.empty()) return {};
  if (chosen.add_probes) tell_user("self-test: " + describe(result.counts));
  for (const Site& site : result.sites.sites) {
    if (site.kind != SiteKind::kKernelEntry) continue;
    probed.kernels.insert(std::hash<std::string>()(result.sites.functions[site.function].symbol));
  }
  start_folding(result);
  for (auto& [site, stamped] : result.stamped_sites) stamps_.add(site, std::move(stamped));
  next_site_ += static_cast<uint32_t>(result.sites.sites.size());
  core_.recording.hold_module({std::move(result.sites), std::move(cubin)});
  return std::move(result.image);
}

}  // namespace warpglass::collect
