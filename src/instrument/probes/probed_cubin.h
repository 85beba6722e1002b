#pragma once

#include <functional>
#include <span>

#include "instrument/calls/rewriter.h"
#include "instrument/probes/probe_file.h"

namespace warpglass::instrument {

// The __device__ variable that holds a Slot for the shared functions, and one for each kernel.
constexpr const char* kTablesVariable = "__warpglass_probes";
// The __constant__ word that must be set too, on sm_90 and if the module has room for it.
constexpr const char* kAnyAttachedConstant = "__warpglass_any_attached";
// A slot starts with a word that is 0 while the probes are detached. From this offset on it has a
// FigureTable for each figure of each file.
constexpr uint32_t kFirstTableOffset = 16;
// The most that probes add to a thread's stack.
constexpr uint32_t kUserProbeStackBytes = 128;

// A kernel's own section, or those of all shared functions.
struct ProbedPart {
  uint32_t slot_offset = 0;
  bool has_unknown_stack = false;
  std::vector<FileSites> files;
  std::map<uint32_t, std::string> opcodes;  // by section: each instruction's, between blanks
};

struct ProbedCubin {
  Bytes image;  // empty if no kernel got probes
  bool has_any_attached = false;
  ProbedPart shared;  // its sites come first in each kernel's numbering
  std::map<std::string, ProbedPart> kernels;
  std::vector<SkippedKernel> skipped;  // selected, but not safe to probe
};

// Adds a copy with probes to the selected kernels, and to all functions that they may call. Throws
// Error for a cubin that it cannot read, or without nvdisasm.
ProbedCubin add_user_probes(ByteView bytes, std::span<const ProbeFile> files,
                            const std::function<bool(const std::string&)>& selects_kernel);

}  // namespace warpglass::instrument
