#pragma once

#include "instrument/calls/rewriter.h"

namespace warpglass::instrument {

struct RewrittenFile {
  struct Part {
    uint32_t sm = 0;
    size_t kernels = 0;
    size_t probes = 0;
    std::vector<SkippedKernel> skipped;
  };
  Bytes bytes;
  std::vector<Part> parts;  // one for each cubin
};

// Rewrites a cubin, or each cubin of a fatbin. The probes are off until a collector connects them.
RewrittenFile rewrite_file(ByteView file);

}  // namespace warpglass::instrument
