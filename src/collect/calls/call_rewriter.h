#pragma once

#include "collect/core/mode.h"
#include "collect/images/image_rewriter.h"
#include "instrument/calls/rewriter.h"

namespace warpglass::collect {

// Unless WARPGLASS_QUICK_PROBES is 0.
bool wants_quick_probes();

// Puts in the probes of --calls, as --no-inlined, --function and the WARPGLASS_ variables say. What
// cannot be traced or shown becomes a loss of the recording.
class CallRewriter : public ImageRewriter {
 public:
  explicit CallRewriter(Core& core)
      : core_(core), functions_(core.settings.inlined_functions, "", "--function") {}

 private:
  Bytes rewrite_cubin(Bytes cubin, ProbedImage& probed) override;
  [[nodiscard]] instrument::RewriteOptions options() const;

  Core& core_;
  format::KernelFilter functions_;
  std::mutex mutex_;
  uint32_t next_site_ = 1;
};

}  // namespace warpglass::collect
