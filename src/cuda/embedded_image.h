#pragma once

#include <cstdint>

// Defines the array `name` as the fatbin that embed_kernels() made for this source file.
#define WARPGLASS_EMBED_IMAGE(name, path)                                              \
  asm(".pushsection .rodata\n.balign 8\n.hidden " #name "\n" #name ": .incbin \"" path \
      "\"\n.popsection");                                                              \
  extern "C" __attribute__((visibility("hidden"))) const uint8_t name[]
