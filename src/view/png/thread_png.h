#pragma once

#include "view/threads/launch_view.h"

namespace warpglass::view {

// The whole launch's thread view, with a title, axes and a legend, 1600 by 900 pixels.
Bytes make_thread_png(LaunchView& view, const ThreadLook& look,
                      const std::vector<std::string>& caveats);

}  // namespace warpglass::view
