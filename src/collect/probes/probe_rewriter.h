#pragma once

#include "collect/core/mode.h"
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
  explicit ProbeRewriter(Core& core);

  [[nodiscard]] const std::vector<instrument::ProbeFile>& files() const { return files_; }
  // Why a selected kernel that no loaded module has probes for got none.
  std::string why_unprobed(const std::string& symbol);

 private:
  Bytes rewrite_cubin(Bytes cubin, ProbedImage& probed) override;

  Core& core_;
  std::vector<instrument::ProbeFile> files_;
  std::mutex mutex_;
  std::map<std::string, std::string> skipped_;  // the reasons, by symbol
  uint32_t cubins_ = 0;
};

}  // namespace warpglass::collect
