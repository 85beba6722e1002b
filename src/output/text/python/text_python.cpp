#include "output/text/python/text_python.h"

#include <fmt/ranges.h>

#include "analysis/python/python_report.h"
#include "analysis/timeline/summary.h"
#include "output/text/text_layout.h"

namespace warpglass::output {

using analysis::python::GroupSum, analysis::python::OperatorSum, analysis::python::PythonReport,
    analysis::python::Step;

namespace {

std::string first_tensors(const std::string& inputs) {
  const size_t first = inputs.find("], ");
  const size_t second = first == std::string::npos ? first : inputs.find("], ", first + 1);
  return second == std::string::npos ? inputs : inputs.substr(0, second) + "], ...";
}

}  // namespace

std::string model_text(const analysis::Report& report) {
  constexpr uint64_t kLeastPart = 50;
  const auto& python = report.part<PythonReport>();
  if (python.groups.empty()) return "";
  std::vector<std::string> classes;
  for (const GroupSum& sum : python.classes) {
    if (kLeastPart * sum.gpu_ns >= python.all.gpu_ns)
      classes.push_back(fmt::format("{} {}", class_name(sum.heaviest->of),
                                    share_text(sum.gpu_ns, python.all.gpu_ns)));
  }
  const auto typical = [&](auto value) {
    return static_cast<uint64_t>(analysis::python::typical(python.steps, value));
  };
  const std::string steps =
      python.steps.empty()
          ? ""
          : fmt::format("There {} {}. A typical one takes {}, and its {} take {}. ",
                        python.steps_in_process == 1 ? "is" : "are",
                        analysis::counted(python.steps_in_process, "step"),
                        analysis::duration_text(typical(&Step::own_ns)),
                        analysis::counted(typical(&Step::launches), "launch"),
                        analysis::duration_text(typical(&Step::gpu_ns)));
  return fmt::format("{}The GPU's time by class is: {}.", steps, fmt::join(classes, ", "));
}

void write_python(const analysis::Report& report, Sink& sink) {
  constexpr size_t kRows = 10;
  const auto& python = report.part<PythonReport>();
  if (python.groups.empty()) return;
  const auto& names = python.model.names;
  const auto row_of = [&](const analysis::python::WorkSum& sum, const Listing::Row& rest) {
    Listing::Row row{share_text(sum.gpu_ns, python.all.gpu_ns),
                     analysis::duration_text(sum.gpu_ns)};
    row.insert(row.end(), rest.begin(), rest.end());
    return row;
  };
  write_heading(sink, "Python");
  write_paragraph(sink,
                  fmt::format("{} A line is known for {} of the kernels' time.", model_text(report),
                              share_text(python.attributed_kernel_ns, python.all.kernel_ns)));
  Listing{"Python lines, with their backward passes",
          {"share", "time", "backward", "<line, heaviest operator"},
          "more line",
          "python_lines",
          kRows}
      .write(
          python.lines,
          [&](const GroupSum& sum) {
            return row_of(
                sum, {share_text(sum.backward_ns, sum.gpu_ns),
                      python.model.line_text(sum.origin().line) + "  " + names[sum.origin().op]});
          },
          sink);
  Listing{"Operators",
          {"share", "time", "calls", "TFLOP/s", "<of roof", "<operator, inputs"},
          "more operator",
          "operators",
          kRows}
      .write(
          python.operators,
          [&](const OperatorSum& sum) {
            const auto flops = sum.per_second(&analysis::python::Cost::flops);
            const auto roof = sum.roof_share();
            return row_of(
                sum,
                {analysis::count_text(sum.calls),
                 flops ? fmt::format("{:.1f}", *flops / 1e12) : "-",
                 roof ? fmt::format("{:.0f}% {}", 100 * *roof,
                                    sum.is_memory_bound() ? "memory" : "compute")
                      : "-",
                 fmt::format("{}{}  {}", sum.origin().is_trial ? "(autotuning) " : "",
                             names[sum.origin().op], first_tensors(names[sum.origin().inputs]))});
          },
          sink);
  Listing{"Modules, with those below them",
          {"share", "time", "backward", "<module"},
          "more module",
          "modules"}
      .write(
          python.modules,
          [&](const analysis::python::ModuleSum& sum) {
            return row_of(sum, {share_text(sum.backward_ns, sum.gpu_ns), std::string(sum.path)});
          },
          sink);
}

void write_memory(const analysis::Report& report, Sink& sink) {
  using analysis::size_text, analysis::timeline::MemoryHolder, analysis::timeline::MemoryPeak;
  const auto& model = report.part<analysis::TimelineSummary>().model;
  if (model.origins.size() == 1) return;
  const auto& peaks = report.part<analysis::TimelineSummary>().memory_peaks;
  if (peaks.empty()) return;
  const MemoryPeak& peak = *std::ranges::max_element(peaks, {}, [](const MemoryPeak& each) {
    return std::pair(each.is_pytorchs, each.allocated_bytes);
  });
  const std::string reserved = peak.is_pytorchs ? fmt::format(", of {} that PyTorch reserved",
                                                              size_text(peak.reserved_bytes))
                                                : "";
  Listing{fmt::format("Memory: {} at the peak{}", size_text(peak.allocated_bytes), reserved),
          {"share", "size", "blocks", "<allocated by"},
          "more line",
          "memory_lines"}
      .write(
          peak.holders,
          [&](const MemoryHolder& holder) {
            const std::string place =
                holder.blocks == 0 ? "(before the recording)"
                : holder.line.function == 0
                    ? "(unknown)"
                    : model.line_text(holder.line) + "  " + model.names[holder.line.function];
            return Listing::Row{share_text(holder.bytes, peak.allocated_bytes),
                                size_text(holder.bytes),
                                holder.blocks == 0 ? "-" : analysis::count_text(holder.blocks),
                                place + (holder.is_backward ? ", backward" : "")};
          },
          sink);
}

}  // namespace warpglass::output
