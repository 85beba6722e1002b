#pragma once

#include "instrument/calls/rewriter.h"
#include "instrument/inlining/frame_tree.h"
#include "instrument/phases/phase_sites.h"

namespace warpglass::instrument {

// Finds a cubin's inlined functions or its phases, and the sites at which to tell that threads
// enter and leave them. Refers to its arguments.
class FrameSites {
 public:
  // Only reads line information, and does nothing unless the options ask for either.
  FrameSites(ByteView cubin, const binary::CodeMap& map, const std::vector<uint32_t>& sections,
             const RewriteOptions& options);

  // Those that must be analysed for sites_of().
  [[nodiscard]] const std::vector<uint32_t>& sections() const { return sections_; }

  // The section's own sites and the new ones. Adds their frames and losses to `result`.
  std::vector<SiteWithFrames> sites_of(const Patcher& patcher, const binary::CodeSection& section,
                                       ProbeKind kind, RewrittenCubin& result) const;

 private:
  [[nodiscard]] std::vector<bool> selected_in(const FrameTree& tree) const;

  const RewriteOptions& options_;
  std::map<uint32_t, std::vector<FrameTree>> trees_;  // by section
  std::optional<PhaseSites> phases_;
  std::vector<uint32_t> sections_;
};

}  // namespace warpglass::instrument
