#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/site_table.h"
#include "instrument/channel_layout.h"

namespace warpglass::instrument {

struct RewriteOptions {
  uint32_t first_site = 1;
  uint32_t ring_slots = kDefaultRingSlots;
  std::function<bool(const std::string& symbol)> selects_kernel = [](const std::string&) {
    return true;
  };
};

struct SkippedKernel {
  std::string symbol;
  std::string reason;
};

struct RewrittenCubin {
  Bytes image;  // empty if no kernel got probes
  SiteTable sites;
  std::vector<SkippedKernel> skipped;  // selected, but not safe to probe
};

// Puts probes at the calls, entries, returns and exits of the selected kernels and of all functions
// that they may call. A pure function. Throws Error for a cubin that it cannot read.
RewrittenCubin rewrite_cubin(ByteView bytes, const RewriteOptions& options);

}  // namespace warpglass::instrument
