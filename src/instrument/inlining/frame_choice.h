#pragma once

#include "instrument/inlining/labels.h"

namespace warpglass::instrument {

// False if no frame can be large enough to time, so that the function need not be analysed.
bool has_large_frame(const FrameTree& tree);

// Labels for those frames that are large enough to time, and whose probes the function can afford.
Labels label_affordable_frames(const FrameTree& tree, const CodeModel& model, bool is_kernel,
                               bool is_quick);

// Labels for exactly these frames, whatever they cost.
Labels label_chosen_frames(const FrameTree& tree, const CodeModel& model,
                           const std::vector<bool>& shown);

}  // namespace warpglass::instrument
