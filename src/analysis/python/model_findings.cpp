#include <fmt/format.h>

#include "analysis/python/python_report.h"
#include "analysis/timeline/summary.h"
#include "analysis/wording.h"

namespace warpglass::analysis::python {
namespace {

using timeline::Origin;

constexpr double kLeastSavedShare = 0.05;
// Nearly every model has some such chains, and compiling has a price.
constexpr double kLeastFusedShare = 0.15;
constexpr double kLeastSavedNs = 500'000;

void add_to_fault(Fault& fault, const WorkGroup& group, double saved_share) {
  const auto ns = static_cast<double>(group.gpu_ns);
  fault.add(fault.lines[group.origin->line], ns, saved_share * ns, group.longest);
}

class ModelFindings {
 public:
  explicit ModelFindings(const Report& report)
      : python_(report.part<PythonReport>()), model_(python_.model) {
    if (python_.groups.empty()) return;
    const auto& summary = report.part<TimelineSummary>();
    run_ns_ = static_cast<double>(summary.has_every_kernel ? summary.uses.all.steady_ns()
                                                           : python_.all.gpu_ns);
    add_slow_attention();
    add_slow_products();
    add_unfused_chains();
  }

  std::vector<Finding> findings;

 private:
  [[nodiscard]] const std::string& text(timeline::NameId name) const { return model_.names[name]; }
  [[nodiscard]] bool is_unfused_attention(const Origin& origin) const {
    return python_.sums.is_unfused_attention(model_, origin);
  }
  [[nodiscard]] std::string inputs_text(const Origin& origin) const {
    return shortened(printable(text(origin.inputs)), 80);
  }

  // `describe` gets the origin of the worst line's longest work.
  template <typename Describe>
  void report(std::string_view kind, const Fault& fault, double least_share,
              std::string_view subject, Describe describe) {
    if (fault.all_saved_ns < std::max(kLeastSavedNs, least_share * run_ns_)) return;
    const auto& [line, worst] = *std::ranges::max_element(
        fault.lines, {}, [](const auto& each) { return each.second.saved_ns; });
    findings.push_back(
        {kind,
         "",
         "",
         std::min(fault.all_saved_ns / run_ns_, 1.0),
         fmt::format("{} {} of the time ({}). {}", subject,
                     percent_text(std::min(fault.all_ns / run_ns_, 1.0)),
                     duration_text(std::llround(fault.all_ns)),
                     describe(model_.origins[worst.longest.origin])),
         Moment{worst.longest.process->file, worst.longest.start_ns, worst.longest.end_ns},
         {text(line.file), line.line},
         Saving{fault.all_saved_ns}});
  }

  void add_slow_attention() {
    // The backward pass adds two and a half times the forward pass's arithmetic.
    constexpr double kWithBackward = 3.5;
    const double fused_ns = python_.sums.fused_attention_ns;
    GroupSum all;
    for (const WorkGroup& group : python_.groups) {
      if (is_unfused_attention(*group.origin)) all.add(group);
    }
    const double kept = std::min(
        fused_ns * (all.backward_ns != 0 ? kWithBackward : 1) / static_cast<double>(all.gpu_ns),
        1.0);
    Fault unfused;
    for (const WorkGroup& group : python_.groups) {
      if (is_unfused_attention(*group.origin)) add_to_fault(unfused, group, 1 - kept);
    }
    report("slow_attention", unfused, kLeastSavedShare,
           "Attention by separate products and softmax takes", [&](const Origin& origin) {
             return origin.attention != 0 ? "scaled_dot_product_attention has used its math "
                                            "backend, which writes all scores to memory. "
                                            "Allow the flash or cuDNN backend, with f16 or bf16 "
                                            "tensors and is_causal in place of a mask."
                                          : "It writes all scores to memory. Try "
                                            "torch.nn.functional.scaled_dot_product_attention.";
           });
    Fault older;
    for (const OperatorSum& sum : python_.operators) {
      if (!text(sum.origin().op).starts_with("aten::_efficient_attention") || !sum.cost ||
          sum.cost->type == "f32" || sum.heaviest->gpu->arch < 90)
        continue;
      add_saving(sum, sum.roofs.least_ns(*sum.cost, kAttentionPart, kMemoryPart), older);
    }
    report("slow_attention", older, kLeastSavedShare,
           "The memory-efficient backend of attention takes", [](const Origin&) {
             return "It does not use this GPU's newer tensor instructions. Try "
                    "torch.nn.attention.sdpa_kernel with "
                    "CUDNN_ATTENTION or FLASH_ATTENTION, and is_causal in place of a mask.";
           });
  }

  // Shares what all calls of an operator would save among the lines that make them.
  void add_saving(const OperatorSum& sum, std::optional<double> cured_ns, Fault& fault) const {
    const double saved =
        cured_ns ? 1 - *cured_ns * static_cast<double>(sum.calls) / static_cast<double>(sum.gpu_ns)
                 : 0;
    if (!(saved > 0) || sum.origin().is_trial) return;
    for (const WorkGroup* group : groups_of_operators_.at({sum.origin().op, sum.origin().inputs})) {
      if (!is_unfused_attention(*group->origin)) add_to_fault(fault, *group, saved);
    }
  }

  static uint64_t misaligned_size(const Inputs& inputs) {
    constexpr uint64_t kAligned = 8;
    for (const Tensor& tensor : inputs.tensors) {
      for (size_t at = std::max<size_t>(tensor.sizes.size(), 2) - 2; at < tensor.sizes.size();
           ++at) {
        if (tensor.sizes[at] > kAligned && tensor.sizes[at] % kAligned != 0)
          return tensor.sizes[at];
      }
    }
    return 0;
  }

  void add_slow_products() {
    Fault in_fp32;
    Fault misaligned;
    for (const OperatorSum& sum : python_.operators) {
      if (!sum.cost || sum.heaviest->of != KernelClass::kProduct) continue;
      const std::string& kernel = text(sum.heaviest->name);
      const auto cured_ns = roofs_of(*sum.heaviest->gpu, sum.cost->type, true)
                                .least_ns(*sum.cost, kProductPart, kMemoryPart);
      const auto has = [&](const char* part) { return kernel.find(part) != kernel.npos; };
      if (sum.cost->type == "f32" && lacks_tensor_cores(kernel)) {
        // Where memory is the limit, tensor cores would not help.
        if (sum.heaviest->gpu->arch >= 80 && !sum.is_memory_bound())
          add_saving(sum, cured_ns, in_fp32);
      } else if ((has("align1") || has("align2") || (has("align4") && sum.cost->type != "f32")) &&
                 !has("align16") && misaligned_size(parse_inputs(text(sum.origin().inputs))) != 0) {
        add_saving(sum, cured_ns, misaligned);
      }
    }
    report("fp32_products", in_fp32, kLeastSavedShare, "Products in f32 without tensor cores take",
           [&](const Origin& origin) {
             return fmt::format(
                 "One is {} of {}. Try torch.set_float32_matmul_precision(\"high\"), which rounds "
                 "their "
                 "operands to ten bits of mantissa, or torch.autocast with bf16.",
                 text(origin.op), inputs_text(origin));
           });
    report("misaligned_shapes", misaligned, kLeastSavedShare,
           "Products whose rows miss the tensor cores' alignment take", [&](const Origin& origin) {
             constexpr uint64_t kBest = 64;
             const uint64_t size = misaligned_size(parse_inputs(text(origin.inputs)));
             return fmt::format(
                 "One is {} of {}, in which {} is no multiple of 8. Try padding that to {}.",
                 text(origin.op), inputs_text(origin), size, (size + kBest - 1) / kBest * kBest);
           });
  }

  void add_unfused_chains() {
    const WorkSums& sums = python_.sums;
    report("unfused_elementwise", sums.chain_fault, kLeastFusedShare,
           "Chains of elementwise kernels and reductions take", [&](const Origin&) {
             return fmt::format(
                 "There are {} of {} each on average, and every kernel passes its result on "
                 "through memory. "
                 "Try torch.compile, on the model or on this function, which fuses them.",
                 counted(sums.chains, "chain"), counted(sums.chain_links / sums.chains, "kernel"));
           });
  }

  using OperatorGroups =
      std::map<std::pair<timeline::NameId, timeline::NameId>, std::vector<const WorkGroup*>>;
  [[nodiscard]] OperatorGroups group_by_operator() const {
    OperatorGroups groups;
    for (const WorkGroup& group : python_.groups)
      groups[{group.origin->op, group.origin->inputs}].push_back(&group);
    return groups;
  }

  const PythonReport& python_;
  const timeline::Timeline& model_;
  const OperatorGroups groups_of_operators_ = group_by_operator();
  double run_ns_ = 0;
};

}  // namespace

std::vector<Finding> model_findings(const Report& report) { return ModelFindings(report).findings; }

}  // namespace warpglass::analysis::python
