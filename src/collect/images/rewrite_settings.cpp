#include "collect/images/rewrite_settings.h"

#include "base/error.h"
#include "base/process.h"
#include "format/settings.h"
#include "instrument/patching/self_test.h"

namespace warpglass::collect {

bool wants_batches() { return environment_value("WARPGLASS_BATCHES") != "0"; }

instrument::RewrittenCubin rewrite_with_settings(ByteView cubin, instrument::RewriteOptions options,
                                                 Recording& recording) {
  // Never destroyed: a program may load code while it exits.
  static const format::Settings& settings =
      *new format::Settings(format::Settings::from_environment());
  const format::KernelFilter functions(settings.inlined_functions, "", "--function");
  options.batch_records = wants_batches();
  options.trace_inlined = settings.inlined;
  const format::Selection& selection = settings.selection;
  options.keep_original =
      selection.sample_blocks > 1 || selection.launch_skip > 0 || selection.launch_count > 0;
  if (!settings.inlined_functions.empty()) {
    options.selects_inlined = [&](const std::string& symbol) { return functions.selects(symbol); };
  }
  const auto self_test =
      static_cast<unsigned>(strtoul(environment_value("WARPGLASS_SELF_TEST").c_str(), nullptr, 10));
  if (self_test != 0) {
    options.add_probes = [self_test, others = std::move(options.add_probes)](
                             instrument::Patcher& patcher, const std::vector<uint32_t>& sections) {
      instrument::add_scramblers(patcher, sections, self_test);
      if (others) others(patcher, sections);
    };
  }

  instrument::RewrittenCubin result = instrument::rewrite_cubin(cubin, options);
  if (self_test != 0 && !result.image.empty()) {
    tell_user("self-test: " + describe(result.counts));
  }
  for (const instrument::InliningLoss& loss : result.inlining_losses) {
    recording.write(
        format::Loss{format::Loss::Kind::kInlinedNotShown, loss.symbol, loss.cause, loss.count});
  }
  return result;
}

}  // namespace warpglass::collect
