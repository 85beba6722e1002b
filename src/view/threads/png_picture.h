#pragma once

#include "view/threads/launch_view.h"

namespace warpglass::view {

// The whole launch's thread view, with a title, axes and a legend, 1600 by 900 pixels.
Bytes make_png(LaunchView& view, Order order, uint32_t depth,
               const std::vector<std::string>& caveats);

}  // namespace warpglass::view
