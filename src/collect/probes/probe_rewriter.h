#pragma once

#include "collect/core/loaded_kernels.h"
#include "collect/images/image_rewriter.h"
#include "instrument/probes/probed_cubin.h"

namespace warpglass::collect {

struct CubinWithProbes {
  uint32_t id = 0;
  uint32_t sm = 0;
  Bytes original;                 // until the profile has it
  instrument::ProbedCubin parts;  // without the image
};

// For --probe.
class ProbeRewriter : public ImageRewriter {
 public:
  explicit ProbeRewriter(const format::Settings& settings);

  [[nodiscard]] const std::vector<instrument::ProbeFile>& files() const { return files_; }
  // Of the code as the program gave it.
  LoadedKernels& kernels() { return kernels_; }
  // Why a selected kernel that no loaded module has probes for got none.
  std::string why_unprobed(const std::string& symbol);

 private:
  Bytes rewrite_cubin(Bytes cubin, ProbedImage& probed) override;

  format::KernelFilter filter_;
  std::vector<instrument::ProbeFile> files_;
  LoadedKernels kernels_;
  std::atomic<uint32_t> cubins_seen_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::string> skipped_;  // the reasons, by symbol
  uint32_t cubins_ = 0;
};

}  // namespace warpglass::collect
