#pragma once

#include "collect/calls/fold_chooser.h"
#include "collect/calls/stamp_table.h"
#include "collect/core/mode.h"
#include "collect/images/image_rewriter.h"
#include "instrument/calls/rewriter.h"

namespace warpglass::collect {

// Plain ones if WARPGLASS_QUICK_PROBES is 0.
instrument::ProbeKind best_probes(const format::Settings& settings);

// Puts in the probes of --calls, as its flags and the WARPGLASS_ variables say. What
// cannot be traced or shown becomes a loss of the recording.
class CallRewriter : public ImageRewriter {
 public:
  CallRewriter(Core& core, FoldChooser& folding, StampTable& stamps)
      : core_(core), folding_(folding), stamps_(stamps) {}

 private:
  Bytes rewrite_cubin(Bytes cubin, ProbedImage& probed) override;
  [[nodiscard]] instrument::RewriteOptions options() const;
  [[nodiscard]] instrument::FoldWish wish_for(const instrument::FoldGroup::Member& function) const;
  void start_folding(instrument::RewrittenCubin& result);

  Core& core_;
  FoldChooser& folding_;
  StampTable& stamps_;
  format::KernelFilter functions_{core_.settings.inlined_functions, "", "--function"};
  format::KernelFilter fold_{core_.settings.fold, "", "--fold"};
  format::KernelFilter keep_{core_.settings.keep, "", "--keep"};
  std::mutex mutex_;
  uint32_t next_site_ = 1;
  uint32_t next_fold_group_ = 0;
};

}  // namespace warpglass::collect
