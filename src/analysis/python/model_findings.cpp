#include <fmt/format.h>

#include <set>

#include "analysis/python/python_report.h"
#include "analysis/timeline/summary.h"
#include "analysis/wording.h"

namespace warpglass::analysis::python {
namespace {

using timeline::CodeLine, timeline::Interval, timeline::Origin;

// The parts of their roofs that good kernels reach. See docs/reference/python.md.
constexpr double kProductPart = 0.6;
constexpr double kAttentionPart = 0.3;
constexpr double kMemoryPart = 0.7;

constexpr double kLeastSavedShare = 0.05;
// Nearly every model has some such chains, and compiling has a price.
constexpr double kLeastFusedShare = 0.15;
constexpr double kLeastSavedNs = 500'000;

// The work that has one fault, and what curing it would save.
class Fault {
 public:
  void add(const CodeLine& line, double work_ns, double saved_ns, const timeline::Process& process,
           const Interval& instance) {
    all_ns += work_ns;
    all_saved_ns += saved_ns;
    AtLine& at = lines_[line];
    at.saved_ns += saved_ns;
    if (at.instance == nullptr || instance.duration_ns() > at.instance->duration_ns())
      at = {at.saved_ns, &process, &instance};
  }
  void add(const WorkGroup& group, double saved_ns) {
    add(group.origin->line, static_cast<double>(group.gpu_ns), saved_ns, *group.process,
        *group.longest);
  }

  struct AtLine {
    double saved_ns = 0;
    const timeline::Process* process = nullptr;
    const Interval* instance = nullptr;
  };
  // There must be one.
  [[nodiscard]] const std::pair<const CodeLine, AtLine>& worst() const {
    return *std::ranges::max_element(lines_, {},
                                     [](const auto& each) { return each.second.saved_ns; });
  }

  double all_ns = 0;
  double all_saved_ns = 0;

 private:
  std::map<CodeLine, AtLine> lines_;
};

class ModelFindings {
 public:
  explicit ModelFindings(const Report& report)
      : python_(report.part<PythonReport>()), model_(python_.model) {
    if (python_.groups.empty()) return;
    const auto& summary = report.part<TimelineSummary>();
    run_ns_ = static_cast<double>(summary.has_every_kernel ? summary.uses.all.steady_ns()
                                                           : python_.all.gpu_ns);
    for (const WorkGroup& group : python_.groups) classes_[{group.origin, group.name}] = group.of;
    add_slow_attention();
    add_slow_products();
    add_unfused_chains();
  }

  std::vector<Finding> findings;

 private:
  [[nodiscard]] const std::string& text(timeline::NameId name) const { return model_.names[name]; }
  [[nodiscard]] KernelClass class_of(const Interval& work) const {
    return classes_.at({&model_.origin_of(work), work.name});
  }
  [[nodiscard]] bool is_unfused_attention(const Origin& origin) const {
    return text(origin.attention).ends_with("_math") || attention_lines_.contains(origin.line);
  }
  [[nodiscard]] std::string inputs_text(const Origin& origin) const {
    return shortened(printable(text(origin.inputs)), 80);
  }

  template <typename Visit>
  void visit_streams(Visit visit) const {
    for (const timeline::Process& process : model_.processes) {
      for (const auto& stream : timeline::tracks_of(process, timeline::TrackKind::kStream))
        visit(process, *stream.track);
    }
  }

  // `describe` gets the origin of the worst line's longest work.
  template <typename Describe>
  void report(std::string_view kind, const Fault& fault, double least_share,
              std::string_view subject, Describe describe) {
    if (fault.all_saved_ns < std::max(kLeastSavedNs, least_share * run_ns_)) return;
    const auto& [line, worst] = fault.worst();
    findings.push_back(
        {kind,
         "",
         "",
         std::min(fault.all_saved_ns / run_ns_, 1.0),
         fmt::format("{} {} of the time ({}). {}", subject,
                     percent_text(std::min(fault.all_ns / run_ns_, 1.0)),
                     duration_text(std::llround(fault.all_ns)),
                     describe(model_.origin_of(*worst.instance))),
         Moment{worst.process->file, worst.instance->start_ns, worst.instance->end_ns},
         {text(line.file), line.line},
         Saving{fault.all_saved_ns}});
  }

  // A batched product, a softmax over its result and another such product. Gives the time that a
  // fused kernel would take for all of them.
  double find_written_attention(const timeline::Track& stream) {
    double fused_ns = 0;
    std::vector<const Origin*> since_product;
    bool has_softmax = false;
    for (const Interval& work : stream.intervals) {
      const Origin& origin = model_.origin_of(work);
      if (origin.is_backward || origin.continues || origin.line.line == 0) continue;
      const std::string& op = text(origin.op);
      const bool is_batched = op == "aten::bmm" || op == "aten::baddbmm";
      if (is_batched && has_softmax) {
        since_product.push_back(&origin);
        for (const Origin* each : since_product) attention_lines_.insert(each->line);
        const std::optional<Cost> half = product_cost(op, parse_inputs(text(origin.inputs)));
        const timeline::Gpu& gpu = model_.gpus[stream.gpu];
        fused_ns += half ? roofs_of(gpu, half->type, true)
                               .least_ns({2 * half->flops}, kAttentionPart)
                               .value_or(INFINITY)
                         : INFINITY;
      }
      const bool opens = is_batched && !has_softmax;
      if (is_batched || class_of(work) == KernelClass::kProduct)
        since_product.clear(), has_softmax = false;
      if (opens || !since_product.empty()) since_product.push_back(&origin);
      has_softmax |= !since_product.empty() && op == "aten::_softmax";
    }
    return fused_ns;
  }

  void add_slow_attention() {
    // The backward pass adds two and a half times the forward pass's arithmetic.
    constexpr double kWithBackward = 3.5;
    double fused_ns = 0;
    visit_streams([&](const timeline::Process&, const timeline::Track& stream) {
      fused_ns += find_written_attention(stream);
    });
    GroupSum all;
    for (const WorkGroup& group : python_.groups) {
      if (is_unfused_attention(*group.origin)) all.add(group);
    }
    const double kept = std::min(
        fused_ns * (all.backward_ns != 0 ? kWithBackward : 1) / static_cast<double>(all.gpu_ns),
        1.0);
    Fault unfused;
    for (const WorkGroup& group : python_.groups) {
      if (is_unfused_attention(*group.origin))
        unfused.add(group, (1 - kept) * static_cast<double>(group.gpu_ns));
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
      if (!is_unfused_attention(*group->origin))
        fault.add(*group, saved * static_cast<double>(group->gpu_ns));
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

  // A fused kernel reads the chain's inputs and writes its result, which takes about as long as its
  // two longest links do.
  void add_unfused_chains() {
    constexpr size_t kShortestChain = 3;
    Fault fault;
    uint64_t chains = 0;
    uint64_t links = 0;
    visit_streams([&](const timeline::Process& process, const timeline::Track& stream) {
      std::vector<const Interval*> chain;
      const auto end_chain = [&] {
        std::ranges::sort(chain, std::greater(), &Interval::duration_ns);
        double all_ns = 0;
        for (const Interval* work : chain) all_ns += static_cast<double>(work->duration_ns());
        if (chain.size() >= kShortestChain && all_ns > 0) {
          const double saved =
              1 - static_cast<double>(chain[0]->duration_ns() + chain[1]->duration_ns()) / all_ns;
          for (const Interval* work : chain) {
            const auto ns = static_cast<double>(work->duration_ns());
            fault.add(model_.origin_of(*work).line, ns, saved * ns, process, *work);
          }
          ++chains;
          links += chain.size();
        }
        chain.clear();
      };
      for (const Interval& work : stream.intervals) {
        const Origin& origin = model_.origin_of(work);
        const KernelClass of = class_of(work);
        if (work.kind == timeline::Kind::kMemset) continue;
        const bool fuses = (of == KernelClass::kElementwise || of == KernelClass::kReduction) &&
                           origin.op != 0 && !origin.is_compiled && !origin.is_trial &&
                           !is_unfused_attention(origin);
        fuses ? chain.push_back(&work) : end_chain();
      }
      end_chain();
    });
    report("unfused_elementwise", fault, kLeastFusedShare,
           "Chains of elementwise kernels and reductions take", [&](const Origin&) {
             return fmt::format(
                 "There are {} of {} each on average, and every kernel passes its result on "
                 "through memory. "
                 "Try torch.compile, on the model or on this function, which fuses them.",
                 counted(chains, "chain"), counted(links / chains, "kernel"));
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
  std::map<std::pair<const Origin*, timeline::NameId>, KernelClass> classes_;
  std::set<CodeLine> attention_lines_;
};

}  // namespace

std::vector<Finding> model_findings(const Report& report) { return ModelFindings(report).findings; }

}  // namespace warpglass::analysis::python
