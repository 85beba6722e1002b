#pragma once

#include "view/viewer.h"

namespace warpglass::view {

// What the server would answer to the likeliest questions about what-ifs, pairs of kernels, idle
// gaps and these launches' handoffs: their number, and then each question and its answer, after
// their lengths.
void append_saved_answers(Bytes& out, Viewer& viewer,
                          const std::vector<const ViewableLaunch*>& launches);

}  // namespace warpglass::view
