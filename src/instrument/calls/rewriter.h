#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/site_table.h"
#include "instrument/calls/folding.h"
#include "instrument/calls/warp_registers.h"
#include "instrument/patching/patcher.h"

namespace warpglass::instrument {

struct RewriteOptions {
  uint32_t first_site = 1;
  std::function<bool(const std::string& symbol)> selects_kernel = [](const std::string&) {
    return true;
  };
  bool trace_calls = true;
  // The best kind to use, where the analysis allows it and does not take long. Phases cannot have
  // brief probes.
  ProbeKind probes = ProbeKind::kPlain;
  bool trace_inlined = false;  // with the calls, where the cubin has line information
  bool inlined_only_in_kernels = false;
  bool trace_phases = false;  // in place of inlined functions
  // Untraced blocks and launches then run a copy without probes, where the module allows it.
  bool keep_original = false;
  // If set, exactly these inlined functions are shown, however small.
  std::function<bool(const std::string& symbol)> selects_inlined;
  // Which functions the collector may fold. Real ones also need counting probes.
  FoldWishes wish_for = [](const FoldGroup::Member&) { return FoldWish::kKeep; };
  uint32_t first_fold_group = 0;
  // Further probes, for the sections of the selected kernels and of all shared functions.
  std::function<void(Patcher&, const std::vector<uint32_t>& sections)> add_probes;
  // Called at most once, and only if some probe needs the analysis.
  std::function<binary::ModuleFlow(ByteView, const std::vector<uint32_t>& sections)> read_flow =
      binary::read_flow;
};

struct SkippedKernel {
  std::string symbol;
  std::string reason;
};

// Inlined functions that count as their callers for another reason than their size.
struct InliningLoss {
  std::string symbol;  // of the real function; empty for the whole cubin
  std::string cause;
  uint64_t count = 1;
};

struct RewrittenCubin {
  Bytes image;  // empty if no kernel got probes
  SiteTable sites;
  std::vector<SkippedKernel> skipped;  // selected, but not safe to probe
  PatchCounts counts;
  std::vector<InliningLoss> inlining_losses;
  std::vector<SkippedKernel> phase_losses;  // they have only their calls traced
  std::vector<FoldGroup> fold_groups;
  std::map<uint32_t, std::vector<uint32_t>> stamped_sites;  // by the site that writes their stamps
};

// Puts probes at the calls, entries, returns and exits of the selected kernels and of all functions
// that they may call. A pure function, but for `read_flow`. Throws Error for a cubin that it
// cannot read, and where `add_probes` is set, if it cannot be analysed.
RewrittenCubin rewrite_cubin(ByteView bytes, const RewriteOptions& options);

}  // namespace warpglass::instrument
