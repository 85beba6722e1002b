#include "collect/probes/probe_rewriter.h"

#include <utility>

#include "base/names.h"
#include "instrument/probes/packed_probes.h"

namespace warpglass::collect {

ProbeRewriter::ProbeRewriter(Core& core)
    : core_(core), files_(instrument::unpack_probes(core.settings.probes)) {}

std::string ProbeRewriter::why_unprobed(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto found = skipped_.find(symbol);
  return found != skipped_.end() ? found->second : "its module has no probes";
}

Bytes ProbeRewriter::rewrite_cubin(Bytes cubin, ProbedImage& probed) {
  core_.code.add_original(cubin);
  instrument::ProbedCubin parts =
      instrument::add_user_probes(cubin, files_, [this](const std::string& symbol) {
        return core_.selector.filter().selects(symbol) && !is_communication_kernel(symbol);
      });
  const std::lock_guard lock(mutex_);
  for (const instrument::SkippedKernel& kernel : parts.skipped)
    skipped_[kernel.symbol] = kernel.reason;
  Bytes image = std::exchange(parts.image, {});
  if (image.empty()) return image;
  for (const auto& [symbol, part] : parts.kernels)
    probed.kernels.insert(std::hash<std::string>()(symbol));
  const uint32_t sm = binary::cubin_architecture(cubin);
  probed.cubins.push_back(std::make_shared<CubinWithProbes>(
      CubinWithProbes{++cubins_, sm, std::move(cubin), std::move(parts)}));
  return image;
}

}  // namespace warpglass::collect
