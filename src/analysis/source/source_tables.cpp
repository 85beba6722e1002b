#include <fmt/format.h>

#include "analysis/declare_table.h"
#include "analysis/report.h"
#include "analysis/wording.h"

namespace warpglass::analysis {
namespace {

struct SampledRow {
  std::string_view kernel;
  const SourcePage& page;
  const SampleSum& sum;
  const SourcePlace* place = nullptr;
  uint64_t inclusive_samples = 0;
  const SourceInstruction* instruction = nullptr;
  std::string_view file_note;
};

using SampledColumns = std::vector<ColumnOf<SampledRow>>;

template <size_t kStall>
ColumnOf<SampledRow> stall_column() {
  static const std::string kName = fmt::format("stall_{}", kSampledStalls[kStall]);
  static const std::string kMeaning = fmt::format(
      "This many of the samples found the warp in the state `{}`.", kSampledStalls[kStall]);
  return ColumnDeclaration(kName, kMeaning, [](const SampledRow& row, std::string& /*kept*/) {
    return row.sum.stalls[kStall];
  });
}

// Its columns go on with those of a SampleSum. Calls rows_of(page, add) for each sampled kernel.
Table sample_table(TableHead head, SampledColumns columns, const Report& report, auto rows_of) {
  columns.insert(columns.begin(), kKernelColumn);
  columns.insert(
      columns.end(),
      {COLUMN(samples, row.sum.samples, "This many samples fell here, over all sampled launches."),
       COLUMN(executed, row.sum.executed, "Warps executed this many instructions here."),
       COLUMN(thread_executed, row.sum.thread_executed,
              "Threads executed this many instructions here."),
       COLUMN(live_registers, row.sum.live_registers,
              "At most this many registers are live at any instruction here.")});
  [&]<size_t... kStalls>(std::index_sequence<kStalls...>) {
    columns.insert(columns.end(), {stall_column<kStalls>()...});
  }
  (std::make_index_sequence<kSampledStalls.size()>());
  return declare_table<SampledRow>(std::move(head), columns, [&report, rows_of](auto add) {
    for (const SourcePage& page : report.sources().pages) rows_of(page, add);
  });
}

// The rows of a page's lines, functions or files.
struct SourceTotals {
  const Report& report;
  std::vector<SourceTotal> SourcePage::*list;

  void operator()(const SourcePage& page, RowAdder<SampledRow> add) const {
    const auto& notes = report.sources().file_notes;
    for (const auto& [place, self, inclusive] : page.*list) {
      const auto note = notes.find(place.source.file);
      add({page.kernel, page, self, &place, inclusive, nullptr,
           note != notes.end() ? note->second : ""});
    }
  }
};

std::string inline_chain(const SourcePage& page, const SourceInstruction& instruction) {
  std::string chain;
  for (const uint32_t place : instruction.stack) {
    chain += (chain.empty() ? "" : " < ") + source_text(page.places[place].source);
  }
  return instruction.stack.size() > 1 ? chain : "";
}

// The cause of its commonest stall that has one.
std::optional<uint32_t> awaited_offset(const SourcePage& page,
                                       const SourceInstruction& instruction) {
  std::optional<uint32_t> offset;
  uint64_t most = 0;
  for (const auto& [stall, cause] : instruction.causes) {
    if (instruction.sum.stalls[stall] <= most) continue;
    most = instruction.sum.stalls[stall];
    offset = page.instructions[cause].offset;
  }
  return offset;
}

void add_instructions(const SourcePage& page, RowAdder<SampledRow> add) {
  for (const SourceInstruction& instruction : page.instructions) {
    if (instruction.sass == "" && instruction.sum.samples == 0) continue;  // padding
    add({page.kernel, page, instruction.sum, &page.place(instruction), 0, &instruction});
  }
}

}  // namespace

std::vector<Table> source_tables(const Report& report) {
  constexpr auto kFile = COLUMN_IF(file, row.place->source.line != 0, row.place->source.file,
                                   "The code is in this file.");
  constexpr auto kLine =
      COLUMN_IF(line, row.place->source.line != 0, row.place->source.line,
                "It is on this line. For a function, this is its first line with code.");
  constexpr auto kFunctionName =
      COLUMN(function, row.place->function, "The function has this name.");
  constexpr auto kInstructions =
      COLUMN(instructions, row.sum.instructions, "It was compiled to this many instructions.");
  constexpr auto kWithInlined =
      COLUMN(inclusive_samples, row.inclusive_samples,
             "This many samples fell here or in the code that is inlined here.");
  return {
      sample_table(
          {"source_kernels", "It has a row for each sampled kernel.", {"kernel"}},
          {COLUMN(launches, row.page.launches, "This many launches were sampled."),
           COLUMN(dropped_samples, row.page.dropped_samples,
                  "This many samples fell in the driver's code, or the GPU dropped them."),
           COLUMN(note, row.page.note, "These sentences say what is missing, if anything is.")},
          report,
          [](const SourcePage& page, auto add) {
            add({page.kernel, page, page.total});
          }),
      sample_table(
          {"source_functions",
           "It has a row for each function of a sampled kernel. A function's inlined copies share "
           "a second row."},
          {kFunctionName,
           COLUMN(inlined, row.place->inlined, "It is true in the row of the inlined copies."),
           kFile, kLine, kInstructions, kWithInlined},
          report, SourceTotals{report, &SourcePage::functions}),
      sample_table({"source_files",
                    "It has a row for each source file of a sampled kernel.",
                    {"kernel", "file"}},
                   {kFile,
                    COLUMN(note, row.file_note,
                           "This says whether the file's text is missing or may have changed."),
                    kInstructions, kWithInlined},
                   report, SourceTotals{report, &SourcePage::files}),
      sample_table({"source_lines",
                    "It has a row for each source line of a sampled kernel.",
                    {},
                    Reach::kViewer},
                   {kFile, kLine, kFunctionName, kInstructions, kWithInlined}, report,
                   SourceTotals{report, &SourcePage::lines}),
      sample_table(
          {"source_instructions",
           "It has a row for each machine instruction of a sampled function.",
           {},
           Reach::kViewer},
          {COLUMN(function, row.page.places[row.instruction->function].function,
                  "This function holds the instruction."),
           COLUMN(offset, row.instruction->offset,
                  "It has this offset in its section, as `nvdisasm` prints it.")
               .in("bytes"),
           COLUMN(sass, row.instruction->sass,
                  "This is its text in SASS, NVIDIA's assembly language."),
           kFile, kLine,
           COLUMN_IF(inlined_function, row.place->inlined, row.place->function,
                     "It comes from this inlined function."),
           COLUMN_IF(inline_chain, !inline_chain(row.page, *row.instruction).empty(),
                     inline_chain(row.page, *row.instruction),
                     "It was inlined through these lines, as in `helpers.cuh:4 < kernels.cu:14`."),
           COLUMN(waits_for, awaited_offset(row.page, *row.instruction),
                  "It most often waits for the instruction at this offset.")
               .in("bytes")},
          report, add_instructions)};
}

}  // namespace warpglass::analysis
