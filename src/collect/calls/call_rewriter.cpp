#include "collect/calls/call_rewriter.h"

#include "base/process.h"
#include "instrument/patching/self_test.h"

namespace warpglass::collect {

bool wants_quick_probes() { return environment_value("WARPGLASS_QUICK_PROBES") != "0"; }

instrument::RewriteOptions CallRewriter::options() const {
  const format::Settings& settings = core_.settings;
  instrument::RewriteOptions options{next_site_, [this](const std::string& symbol) {
                                       return core_.selector.filter().selects(symbol);
                                     }};
  options.quick_probes = wants_quick_probes();
  options.trace_inlined = settings.inlined;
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
  for (const instrument::SkippedKernel& kernel : result.skipped)
    core_.recording.write(format::Loss{Kind::kKernelNotTraced, kernel.symbol, kernel.reason});
  if (result.image.empty()) return {};
  if (chosen.add_probes) tell_user("self-test: " + describe(result.counts));
  for (const Site& site : result.sites.sites) {
    if (site.kind != SiteKind::kKernelEntry) continue;
    probed.kernels.insert(std::hash<std::string>()(result.sites.functions[site.function].symbol));
  }
  next_site_ += static_cast<uint32_t>(result.sites.sites.size());
  core_.recording.hold_module({std::move(result.sites), std::move(cubin)});
  return std::move(result.image);
}

}  // namespace warpglass::collect
