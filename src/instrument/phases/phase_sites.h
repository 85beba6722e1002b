#pragma once

#include "instrument/calls/rewriter.h"
#include "instrument/inlining/frame_tree.h"

namespace warpglass::instrument {

// Finds the phases of a cubin's kernels, and the sites that tell when warps change between them. A
// phase is traced as an inlined function is, so all that shows those shows phases too.
class PhaseSites {
 public:
  PhaseSites(ByteView cubin, const binary::CodeMap& map, const std::vector<uint32_t>& sections);

  // Adds to the section's own `sites`, and adds the frames and phases, or a loss, to `result`.
  void add(const Patcher& patcher, const binary::CodeSection& section, ProbeKind kind,
           std::vector<SiteWithFrames>& sites, RewrittenCubin& result) const;

 private:
  binary::LineTable lines_;
  std::map<uint32_t, std::vector<FrameTree>> trees_;  // by section
};

}  // namespace warpglass::instrument
