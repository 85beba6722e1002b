#include "analysis/inspect/inspection.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/inspect/static_calls.h"
#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "base/error.h"
#include "base/names.h"
#include "binary/elf/device_code.h"

namespace warpglass::analysis {
namespace {

using binary::DeviceCode;

constexpr uint32_t kUsualBlockSize = 256;
constexpr uint32_t kFirstWideEncoding = 70;  // earlier GPUs have other instructions

void add_static_occupancy(InspectedKernel& kernel, uint32_t asked_block_size) {
  const binary::KernelResources& resources = *kernel.resources;
  const uint32_t most =
      std::min(resources.most_threads.value_or(UINT32_MAX), binary::kMostThreadsInBlock);
  const uint32_t usual = resources.most_threads ? most : kUsualBlockSize;
  const bool allowed = asked_block_size != 0 && !resources.exact_threads;
  kernel.block_size = allowed ? std::min(asked_block_size, most) : usual;
  const auto sm = binary::sm_capacity(kernel.sm);
  if (!sm) return;
  const binary::BlockNeeds needs{kernel.block_size, resources.registers, resources.shared_bytes,
                                 resources.barriers};
  kernel.occupancy = binary::occupancy(*sm, needs);
  kernel.best_block_size =
      resources.exact_threads ? most : binary::best_block_size(*sm, needs, most);
}

class Inspector {
 public:
  explicit Inspector(const InspectionScope& scope) : scope_(scope) {}

  Inspection inspect(const std::filesystem::path& path) {
    result_.problems = binary::visit_device_code(path, [&](const DeviceCode& code) { add(code); });
    if (result_.kernels.empty()) throw Error(why_none());
    std::ranges::stable_sort(result_.kernels, {}, [](const InspectedKernel& kernel) {
      return std::tie(kernel.name, kernel.sm, kernel.architecture);
    });
    result_.notes.assign(notes_.begin(), notes_.end());
    return std::move(result_);
  }

 private:
  void add(const DeviceCode& code) {
    if (code.form != DeviceCode::Form::kCubin && code.has_cubin) return;
    architectures_.emplace(code.sm, code.architecture_name());
    if (scope_.sm != 0 && code.sm != scope_.sm) return;
    switch (code.form) {
      case DeviceCode::Form::kCubin:
        return add_cubin(code);
      case DeviceCode::Form::kPtx:
        for (const std::string& symbol : binary::ptx_kernels(code.contents())) {
          if (!is_selected(symbol)) continue;
          result_.kernels.push_back(named_kernel(code, symbol));
          notes_.insert(
              "Kernels for compute_NN come as PTX only. The driver compiles them as the "
              "program runs, so their needs are not known. Compile with -arch=sm_NN.");
        }
        return;
      case DeviceCode::Form::kOther:
        notes_.insert(
            "Some code is left for link-time optimisation, and has no machine code yet. "
            "Inspect the linked program.");
    }
  }

  bool is_selected(const std::string& symbol) {
    if (seen_.size() < 1000) seen_.insert(symbol);
    return scope_.selects(symbol);
  }

  static InspectedKernel named_kernel(const DeviceCode& code, const std::string& symbol) {
    return {demangle(symbol), symbol, code.architecture_name(), code.sm, std::string(code.member)};
  }

  std::optional<StaticCallGraph> call_graph(const binary::Cubin& cubin) {
    try {
      if (cubin.sm() >= kFirstWideEncoding) return StaticCallGraph(binary::map_code(cubin));
    } catch (const Error&) {
      // The compiler's own figures do not depend on it.
    }
    notes_.insert(fmt::format("Calls cannot be read in some code for sm_{}.", cubin.sm()));
    return std::nullopt;
  }

  void add_cubin(const DeviceCode& code) {
    const binary::Cubin cubin(code.contents());
    const binary::FunctionIndex functions(cubin);
    std::vector<binary::FunctionRange> selected;
    for (const binary::FunctionRange& function : functions.all()) {
      const binary::Symbol& symbol = cubin.symbols()[function.symbol];
      if (symbol.is_kernel() && is_selected(symbol.name)) selected.push_back(function);
    }
    if (selected.empty()) return;
    const binary::ResourceTable resources(cubin);
    const std::optional<StaticCallGraph> graph = call_graph(cubin);
    std::map<uint32_t, binary::LocalTraffic> traffic;  // by section
    for (const binary::FunctionRange& function : selected) {
      InspectedKernel kernel = named_kernel(code, cubin.symbols()[function.symbol].name);
      kernel.linked = resources.is_linked();
      kernel.resources = resources.of_kernel(function);
      add_static_occupancy(kernel, scope_.block_size);
      auto reach = graph ? graph->reach(function.section)
                         : StaticCallGraph::Reach{.sections = {function.section}};
      kernel.calls_known = graph.has_value();
      kernel.calls = std::move(reach.calls);
      kernel.recursive = reach.recursive;
      if (cubin.sm() >= kFirstWideEncoding) kernel.local = {.spills = binary::Traffic{}};
      for (const uint32_t section : reach.sections) {
        kernel.code_bytes += cubin.elf().section(section).data.size();
        if (!kernel.local) continue;
        const auto [known, is_new] = traffic.try_emplace(section);
        if (is_new) known->second = resources.local_traffic(section);
        kernel.local->add(known->second);
      }
      result_.kernels.push_back(std::move(kernel));
    }
    if (!resources.is_linked()) {
      notes_.insert(
          "Some code is not linked yet. Linking adds the needs of each kernel's callees.");
    }
  }

  [[nodiscard]] std::string why_none() const {
    if (!result_.problems.empty()) return result_.problems.front();
    if (architectures_.empty()) return "it holds no GPU code";
    if (!seen_.empty()) {
      std::vector<std::string> names(seen_.size());
      std::ranges::transform(seen_, names.begin(), demangle);
      return "no kernel matches --kernel.\n  Among its kernels are " + name_list(names) + ".";
    }
    if (!notes_.empty()) return "it holds no machine code.\n  " + *notes_.begin();
    std::vector<std::string_view> names;
    for (const auto& [sm, name] : architectures_) {
      if (scope_.sm == 0 || sm == scope_.sm) return "its GPU code holds no kernel";
      names.push_back(name);
    }
    return fmt::format("it has no code for sm_{}, but for {}", scope_.sm, fmt::join(names, ", "));
  }

  const InspectionScope& scope_;
  Inspection result_;
  std::set<std::string> notes_;
  std::set<std::string> seen_;  // the first few kernels, selected or not
  std::set<std::pair<uint32_t, std::string>> architectures_;
};

}  // namespace

Inspection inspect(const std::filesystem::path& path, const InspectionScope& scope) {
  try {
    return Inspector(scope).inspect(path);
  } catch (const Error& error) {
    std::string cause = error.what();  // which may quote the file
    std::ranges::replace_if(
        cause, [](uint8_t byte) { return byte < ' ' && byte != '\n'; }, '?');
    fail("cannot inspect {}: {}", path.string(), cause);
  }
}

}  // namespace warpglass::analysis
