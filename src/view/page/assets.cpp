#include "view/page/assets.h"

#define WARPGLASS_EMBED(name, path)                                          \
  asm(".pushsection .rodata\n" #name "_start:\n.incbin \"" path "\"\n" #name \
      "_end:\n.popsection");                                                 \
  extern "C" __attribute__((visibility("hidden"))) const char name##_start[], name##_end[]

WARPGLASS_EMBED(viewer_page, VIEWER_PAGE);
WARPGLASS_EMBED(viewer_font, VIEWER_FONT);

namespace warpglass::view {

std::string_view page_html() { return {viewer_page_start, viewer_page_end}; }

std::string_view picture_font() { return {viewer_font_start, viewer_font_end}; }

}  // namespace warpglass::view
