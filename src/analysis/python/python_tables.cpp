#include "analysis/declare_table.h"
#include "analysis/job/job_sums.h"
#include "analysis/numbers.h"
#include "analysis/python/python_report.h"
#include "analysis/timeline/interval_tables.h"
#include "analysis/timeline/summary.h"

namespace warpglass::analysis {
namespace python {
namespace {

// An item of one of the report's lists, which `row->` reaches.
template <typename Item>
struct Listed {
  const Item& item;
  const PythonReport& python;

  const Item* operator->() const { return &item; }
  [[nodiscard]] const std::string& text(timeline::NameId name) const {
    return python.model.names[name];
  }
};

template <typename Item>
auto each_of(const Report& report, std::vector<Item> PythonReport::*list) {
  return [&report, list](RowAdder<Listed<Item>> add) {
    const auto& python = report.part<PythonReport>();
    for (const Item& item : python.*list) add({item, python});
  };
}

constexpr auto kWorkTime =
    COLUMN(gpu_ns, row->gpu_ns, "Its kernels, copies and memsets took this long.");
constexpr auto kWorkShare = COLUMN(share, ratio(row->gpu_ns, row.python.all.gpu_ns),
                                   "That is this share of all the GPUs' work.");
constexpr auto kWorkLaunches = COLUMN(launches, row->launches, "There were this many of them.");
constexpr auto kKernelPart =
    COLUMN(kernel_ns, row->kernel_ns, "This part of the time is the kernels'.");
constexpr auto kBackwardPart =
    COLUMN(backward_ns, row->backward_ns, "This part of the time is the backward pass's.");

Table lines_table(const Report& report) {
  return declare_table<Listed<GroupSum>>(
      {"python_lines",
       "It has a row for each line of Python that launched work. That is the innermost line "
       "outside "
       "the frameworks, and for the backward pass it is the line of the forward pass.",
       {"file", "line"}},
      {COLUMN(file, row.text(row->origin().line.file), "The line is in this file."),
       COLUMN(line, row->origin().line.line, "It has this number."),
       COLUMN(function, row.text(row->origin().line.function), "It is in this function."),
       kWorkTime, kWorkShare, kWorkLaunches, kKernelPart, kBackwardPart,
       COLUMN_IF(operator, row->origin().op != 0, row.text(row->origin().op),
                 "This operator launched its heaviest kernel.")},
      each_of(report, &PythonReport::lines));
}

Table operators_table(const Report& report) {
  return declare_table<Listed<OperatorSum>>(
      {"operators",
       "It has a row for each operator that launched work itself, and for each set of its inputs. "
       "A Triton kernel is an operator, with its configuration, and so is a kernel of "
       "torch.compile. "
       "Products and attentions have their rates.",
       {"operator", "inputs", "autotuning"}},
      {COLUMN(operator, row.text(row->origin().op), "The operator has this name."),
       COLUMN(inputs, row.text(row->origin().inputs),
              "These are the types and shapes of its tensors, and its booleans."),
       COLUMN(autotuning, row->origin().is_trial,
              "It is true of the calls that an autotuner made to time it."),
       COLUMN(class, class_name(row->heaviest->of),
              "Its heaviest kernel is of this row of `kernel_classes`."),
       COLUMN(calls, row->calls, "This many calls of it launched work."),
       kWorkTime,
       kWorkShare,
       kWorkLaunches,
       kKernelPart,
       kBackwardPart,
       COLUMN(kernel, row.text(row->heaviest->name), "Its heaviest kernel has this full name."),
       COLUMN_IF(file, row->origin().line.line != 0, row.text(row->origin().line.file),
                 "Its heaviest use is in this file."),
       COLUMN_IF(line, row->origin().line.line != 0, row->origin().line.line,
                 "Its heaviest use is on this line."),
       COLUMN_IF(fuses, row->origin().fused != 0, row.text(row->origin().fused),
                 "A kernel of torch.compile stands for these lines."),
       COLUMN_IF(flops, row->cost, row->cost->flops,
                 "One call needs this many floating-point operations."),
       COLUMN_IF(bytes, row->cost, row->cost->bytes,
                 "One call must move at least this much to and from memory."),
       COLUMN(flops_per_s, row->per_second(&Cost::flops), "It achieved this rate of arithmetic.")
           .in("FLOP/s"),
       COLUMN(bytes_per_s, row->per_second(&Cost::bytes), "It moved those bytes at this rate.")
           .in("bytes/s"),
       COLUMN_IF(peak_flops_per_s, row->roofs.flops_per_s != 0, row->roofs.flops_per_s,
                 "The GPU can do this much arithmetic of that type.")
           .in("FLOP/s"),
       COLUMN_IF(peak_bytes_per_s, row->roofs.bytes_per_s != 0, row->roofs.bytes_per_s,
                 "The GPU's memory can move this much.")
           .in("bytes/s"),
       COLUMN_IF(roof, row->roof_share(), row->is_memory_bound() ? "memory" : "compute",
                 "The lower roof for its shapes is that of `memory` or of `compute`."),
       COLUMN(roof_share, row->roof_share(),
              "It reached this share of that roof. Tensors that lie in the cache can pass the "
              "memory's.")},
      each_of(report, &PythonReport::operators));
}

Table modules_table(const Report& report) {
  return declare_table<Listed<ModuleSum>>(
      {"modules",
       "It has a row for each `nn.Module` that launched work, with the modules below it and with "
       "its backward pass.",
       {"module"}},
      {COLUMN(module, row->path, "This is its path, after the class of the outermost module."),
       COLUMN_IF(class, !row->of_class.empty(), row->of_class,
                 "It is of this class, if it launched work itself."),
       kWorkTime, kWorkShare, kWorkLaunches, kBackwardPart,
       COLUMN(self_gpu_ns, row->self_ns, "This part of the time belongs to no module below it.")},
      each_of(report, &PythonReport::modules));
}

Table classes_table(const Report& report) {
  return declare_table<Listed<GroupSum>>(
      {"kernel_classes", "It has a row for each class of a Python program's work.", {"class"}},
      {COLUMN(
           class, class_name(row->heaviest->of),
           "It is `product`, `attention`, `convolution`, `elementwise`, `reduction`, `indexing`, "
           "`optimizer`, `compiled`, `communication`, `copy` or `other`."),
       kWorkTime, kWorkShare, kWorkLaunches, kBackwardPart},
      each_of(report, &PythonReport::classes));
}

constexpr std::array kWaysToFindSteps{"marks", "optimizer", "repetition"};

Table steps_table(const Report& report) {
  return declare_table<Step>(
      {"steps",
       "It has a row for each step of a Python program.",
       {"process", "step"},
       Reach::kViewer},
      {timeline::kProcessColumn,
       COLUMN(step, row.number, "The step has this number, counted from 0."),
       COLUMN(
           found_by, kWaysToFindSteps[static_cast<size_t>(row.found_by)],
           "Steps were found by the `marks` of `step()`, by the `optimizer`, or by `repetition`."),
       COLUMN(start_ns, row.start_ns, "The work of the step before ended at this time."),
       COLUMN(duration_ns, row.own_ns(),
              "Its own work ended this much later, without the recording's pauses."),
       COLUMN(gpu_ns, row.gpu_ns, "Its kernels, copies and memsets took this long."),
       COLUMN(launches, row.launches, "There were this many of them.")},
      [&report](auto add) { report.job().visit_steps(report.profile, add); });
}

struct HolderRow : timeline::MemoryHolder {
  const timeline::MemoryPeak& peak;
  const timeline::Process* process;
  const profile::timeline::Names& names;
};

std::vector<Table> memory_tables(const Report& report) {
  return {
      declare_table<timeline::MemoryPeak>(
          {"memory_peaks",
           "It has a row for each process, GPU and allocator, with the most memory that it held "
           "while recording was on.",
           {"process", "gpu", "allocator"}},
          {timeline::kProcessColumn,
           COLUMN_IF(gpu, row.gpu != timeline::kNone, row.gpu,
                     "The memory is in this row of `gpus`."),
           COLUMN(allocator, row.allocator(),
                  "It is `cuda`, or `pytorch` for the caching allocator, which takes its memory "
                  "from CUDA."),
           COLUMN(allocated_bytes, row.allocated_bytes, "At most this much was in use."),
           COLUMN(time_ns, row.time_ns, "That was first so at this time."),
           COLUMN_IF(reserved_bytes, row.is_pytorchs, row.reserved_bytes,
                     "PyTorch held at most this much, with the blocks that it keeps for later.")},
          [&report](auto add) { add.all(report.part<TimelineSummary>().memory_peaks); }),
      declare_table<HolderRow>(
          {"memory_lines",
           "It has a row for each line that had allocated some of the memory at a peak. Lines are "
           "known with `--python` or `--cpu`."},
          {timeline::kProcessColumn,
           COLUMN_IF(gpu, row.peak.gpu != timeline::kNone, row.peak.gpu,
                     "The memory is in this row of `gpus`."),
           COLUMN(allocator, row.peak.allocator(), "It comes from this allocator."),
           COLUMN_IF(file, row.line.line != 0, row.names[row.line.file],
                     "The line is in this file."),
           COLUMN_IF(line, row.line.line != 0, row.line.line, "It has this number."),
           COLUMN_IF(function, row.line.function != 0, row.names[row.line.function],
                     "It is in this function."),
           COLUMN(backward, row.is_backward,
                  "It is true if that line's backward pass allocated the memory."),
           COLUMN_IF(operator, row.op != 0, row.names[row.op],
                     "This operator allocated the largest block."),
           COLUMN(bytes, row.bytes, "The line held this much."),
           COLUMN_IF(blocks, row.blocks != 0, row.blocks,
                     "That was this many blocks. It is unknown for what was allocated while "
                     "recording was off.")},
          [&report](auto add) {
            const auto& summary = report.part<TimelineSummary>();
            for (const timeline::MemoryPeak& peak : summary.memory_peaks) {
              for (const timeline::MemoryHolder& holder : peak.holders)
                add({holder, peak, peak.process, summary.model.names});
            }
          })};
}

}  // namespace
}  // namespace python

std::vector<Table> python_tables(const Report& report) {
  using namespace python;
  std::vector<Table> tables = memory_tables(report);
  tables.insert(tables.begin(),
                {lines_table(report), operators_table(report), modules_table(report),
                 classes_table(report), steps_table(report)});
  return tables;
}

}  // namespace warpglass::analysis
