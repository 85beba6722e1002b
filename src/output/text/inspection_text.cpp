#include "output/text/inspection_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/kernel_labels.h"
#include "analysis/wording.h"
#include "output/text/text_layout.h"

namespace warpglass::output {
namespace {

using analysis::InspectedKernel;
using analysis::StaticCall;

// Names are not cut to the page: a library's kernels often differ only in their template arguments.
constexpr size_t kLongestName = 400;
constexpr size_t kDeepestGraph = 32;

std::string spill_text(const InspectedKernel& kernel) {
  if (!kernel.local || !kernel.local->spills) return "?";
  const binary::Traffic& spills = *kernel.local->spills;
  return spills.stored + spills.loaded == 0 ? "0"
                                            : fmt::format("{}/{}", spills.stored, spills.loaded);
}

std::vector<std::string> resource_row(const InspectedKernel& kernel) {
  std::string name = analysis::short_name(kernel.name, kLongestName);
  if (!kernel.member.empty()) name += " in " + analysis::printable(kernel.member);
  if (!kernel.resources)
    return {kernel.architecture, "-", "-", "-", "-", "-", "-", "PTX only", name};
  const binary::KernelResources& needs = *kernel.resources;
  std::string limiter(kernel.occupancy ? kernel.occupancy->limiter_name() : "");
  std::ranges::replace(limiter, '_', ' ');
  return {kernel.architecture,
          std::to_string(needs.registers),
          spill_text(kernel),
          needs.stack_bytes ? fmt::format("{}{}", *needs.stack_bytes, kernel.recursive ? "+" : "")
                            : "?",
          std::to_string(needs.shared_bytes),
          std::to_string(kernel.block_size),
          kernel.occupancy ? fmt::format("{:.0f}%", kernel.occupancy->percent()) : "?",
          limiter == "none" ? "" : limiter,
          name};
}

class GraphWriter {
 public:
  GraphWriter(const InspectedKernel& kernel, Sink& sink) : sink_(sink), shown_{kernel.name} {
    for (const StaticCall& call : kernel.calls) calls_[call.caller].push_back(&call);
  }

  void write_callees(std::string_view caller, size_t depth) {
    for (const StaticCall* call : calls_[caller]) {
      const bool calls_on = calls_.contains(call->callee) && !calls_[call->callee].empty();
      const bool expands = calls_on && depth < kDeepestGraph && shown_.insert(call->callee).second;
      std::string line(2 * depth + 2, ' ');
      line += call->callee.empty() ? "(through a pointer)"
                                   : analysis::short_name(call->callee, kPageWidth);
      if (call->sites > 1) line += fmt::format(", from {} places", call->sites);
      if (call->external) line += " (not in this code)";
      if (calls_on && !expands) line += shown_.contains(call->callee) ? " (see above)" : " ...";
      sink_.write(line + "\n");
      if (expands) write_callees(call->callee, depth + 1);
    }
  }

 private:
  Sink& sink_;
  std::set<std::string_view> shown_;
  std::map<std::string_view, std::vector<const StaticCall*>> calls_;
};

// Of each kernel, only that for the newest architecture.
void write_call_graphs(const std::vector<InspectedKernel>& kernels, Sink& sink) {
  bool any = false;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const InspectedKernel& kernel = kernels[i];
    bool newest = !kernel.calls.empty();
    for (size_t j = i + 1; newest && j < kernels.size() && kernels[j].name == kernel.name; ++j) {
      newest = !kernels[j].calls_known;
    }
    if (!newest) continue;
    if (!std::exchange(any, true)) write_heading(sink, "Calls that were not inlined");
    sink.write(fmt::format("  {} ({})\n", analysis::short_name(kernel.name, kLongestName),
                           kernel.architecture));
    GraphWriter(kernel, sink).write_callees(kernel.name, 1);
  }
}

}  // namespace

void write_inspection(const analysis::Inspection& inspection, Sink& sink) {
  sink.write("Kernels\n");
  TextTable table({"<arch", "registers", "spills", "stack", "shared", "block", "occupancy",
                   "<limited by", "<kernel"});
  for (const InspectedKernel& kernel : inspection.kernels) table.add(resource_row(kernel));
  table.write(sink);
  sink.write("\n");
  write_paragraph(
      sink,
      "Spills (stored/loaded) and stack are in bytes for each thread, and shared memory "
      "for each block. Occupancy is theoretical, for that block size (--block-size) and "
      "no dynamic shared memory.");
  for (const std::string& note : inspection.notes) write_paragraph(sink, note);
  write_call_graphs(inspection.kernels, sink);
}

}  // namespace warpglass::output
