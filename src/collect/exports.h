#pragma once

// exports.map must list the name too.
#define WARPGLASS_EXPORT extern "C" __attribute__((visibility("default")))
