#include "analysis/python/kernel_classes.h"

#include "base/names.h"

namespace warpglass::analysis::python {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [text](auto part) { return text.find(part) != text.npos; });
}

}  // namespace

KernelClass class_of(const profile::timeline::Timeline& timeline,
                     const profile::timeline::Interval& work) {
  using enum KernelClass;
  const profile::timeline::Origin& origin = timeline.origin_of(work);
  const std::string& op = timeline.names[origin.op];
  const std::string& kernel = timeline.names[work.name];
  if (work.kind != profile::timeline::Kind::kKernel) return kCopy;
  if (is_communication_kernel(kernel)) return kCommunication;
  if (origin.in_optimizer) return kOptimizer;
  if (origin.is_compiled && origin.op == work.name) return kCompiled;
  if (origin.attention != 0) return kAttention;
  if (has_any(op, {"convolution"})) return kConvolution;
  if (op.ends_with("mm") || has_any(kernel, {"gemm", "gemv", "nvjet"})) return kProduct;
  if (has_any(op, {"index", "embedding", "gather", "scatter"})) return kIndexing;
  if (has_any(kernel, {"elementwise_kernel", "CatArrayBatchedCopy", "fused_dropout"}))
    return kElementwise;
  if (has_any(kernel, {"reduce_kernel"}) || has_any(op, {"norm", "softmax", "nll_loss"}))
    return kReduction;
  return kOther;
}

std::string_view class_name(KernelClass of) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"product", "attention", "convolution", "elementwise", "reduction", "indexing", "optimizer",
       "compiled", "communication", "copy", "other"});
  return kNames[static_cast<size_t>(of)];
}

}  // namespace warpglass::analysis::python
