#pragma once

#include "view/viewer.h"

namespace warpglass::view {

struct StaticPage {
  std::string html;                  // under 64 MiB, whatever the profile
  std::vector<std::string> caveats;  // what it leaves out
};

// The viewer with its data in one file. It has the threads of as many of `launches` as fit: each
// kernel's first, and then the others in order. A kernel's first that is too large becomes a
// picture with this `look`. `first_view` is the state in which it opens.
StaticPage make_static_page(Viewer& viewer, std::vector<const ViewableLaunch*> launches,
                            std::string_view first_view, const ThreadLook& look);

}  // namespace warpglass::view
