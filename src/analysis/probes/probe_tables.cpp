#include "analysis/declare_table.h"
#include "analysis/probes/probe_report.h"

namespace warpglass::analysis {
namespace {

using profile::probes::Instruction;

// One value of a figure. Each table fills in what it tells the values apart by.
struct FigureRow {
  const ProbeSums& owner;
  const FigureSums& sums;
  uint64_t index = 0;  // among the values, where each row of a histogram has several
  uint64_t value = 0;
  Instruction at;
  uint32_t instructions = 0;
};

using AddFigureRow = RowAdder<FigureRow>;

constexpr auto kProbeFile = COLUMN_IF(file, !row.at.source.file.empty(), row.at.source.file,
                                      "The probed code is in this file.");
constexpr auto kProbeLine =
    COLUMN_IF(line, row.at.source.line != 0, row.at.source.line, "It is on this line.");
constexpr auto kProbeFunction =
    COLUMN(function, row.at.function, "The probed instruction is in this function.");
constexpr auto kProbeOffset =
    COLUMN(offset, row.at.offset, "It has this offset there.").in("bytes");
constexpr auto kProbeOpcode =
    COLUMN(opcode, row.at.opcode, "The probed instruction has this opcode.");
constexpr auto kProbePer =
    COLUMN(per, rows_name(*row.sums.figure),
           "The figure is kept for each `site`, `instruction`, `warp`, `block`, `sm` or `record`.");

Table figure_table(TableHead head, std::vector<ColumnOf<FigureRow>> columns, const Report& report,
                   void (*add_rows)(const ProbeSums&, const FigureSums&, AddFigureRow)) {
  columns.insert(columns.begin(),
                 {COLUMN(probe, row.owner.file->name, "The probe has this name."),
                  COLUMN(kernel, row.owner.kernel->name, "It ran in this kernel."),
                  COLUMN(figure, row.sums.figure->name, "The probe gave the figure this name.")});
  columns.insert(columns.end(),
                 {COLUMN_IF(bucket, row.sums.figure->kind == FigureKind::kHistogram,
                            row.index % row.sums.figure->buckets(),
                            "The value is of this bucket, if the figure is a histogram."),
                  COLUMN(value, row.value, "The figure has this value over the probed launches.")});
  return declare_table<FigureRow>(std::move(head), columns, [&report, add_rows](auto add) {
    for (const ProbeSums& owner : report.part<ProbeReport>().sums()) {
      for (const FigureSums& sums : owner.figures) add_rows(owner, sums, add);
    }
  });
}

void total_rows(const ProbeSums& owner, const FigureSums& sums, AddFigureRow add) {
  for (size_t i = 0; i < sums.total.size(); ++i) add({owner, sums, i, sums.total[i]});
}

void line_rows(const ProbeSums& owner, const FigureSums& sums, AddFigureRow add) {
  for (const auto& [line, buckets] : sums.by_line) {
    for (size_t i = 0; i < buckets.size(); ++i) {
      if (buckets[i] != 0) add({owner, sums, i, buckets[i], {.source = {line.first, line.second}}});
    }
  }
}

void opcode_rows(const ProbeSums& owner, const FigureSums& sums, AddFigureRow add) {
  for (const auto& [opcode, buckets] : sums.by_opcode) {
    for (size_t i = 0; i < buckets.size(); ++i) {
      if (buckets[i] != 0) add({owner, sums, i, buckets[i], {.opcode = opcode}});
    }
  }
}

void site_rows(const ProbeSums& owner, const FigureSums& sums, AddFigureRow add) {
  if (sums.by_line.empty()) return;
  for (const auto& [index, value] : sums.rows->values) {
    const ProbedSpan& span = owner.file->sites.spans[index / sums.figure->buckets()];
    add({owner, sums, index, value, owner.kernel->instruction(span), span.instructions});
  }
}

void unit_rows(const ProbeSums& owner, const FigureSums& sums, AddFigureRow add) {
  if (sums.figure->is_by_site()) return;
  for (const auto& [index, value] : sums.rows->values) add({owner, sums, index, value});
}

struct RecordRow {
  std::string_view probe, kernel;
  const Figure& figure;
  uint64_t process, launch;
  const uint64_t* words;  // its origin, and then its values
  const Instruction& at;
};

void record_rows(uint64_t process, const profile::probes::KernelFigures& kernel,
                 const format::ProbeRecords& records, RowAdder<RecordRow> add) {
  size_t index = records.figure;
  auto file = kernel.files.begin();
  while (file != kernel.files.end() && index >= file->figures.size())
    index -= file++->figures.size();
  if (file == kernel.files.end() || file->figures[index].kind != FigureKind::kRecords) return;
  const Figure& figure = file->figures[index];
  std::map<uint32_t, Instruction> sites;
  for (size_t at = 0; at + figure.size < records.words.size(); at += figure.size + 1) {
    const uint32_t site = static_cast<uint32_t>(records.words[at]) >> kRecordSiteShift;
    const auto [known, is_new] = sites.try_emplace(site);
    if (is_new && site < file->sites.spans.size())
      known->second = kernel.instruction(file->sites.spans[site]);
    add({file->name, kernel.name, figure, process, records.launch, &records.words[at],
         known->second});
  }
}

Table probe_records_table(const Report& report) {
  return declare_table<RecordRow>(
      {"probe_records", "It has a row for each record that a probe wrote.", {}, Reach::kViewer},
      {COLUMN(probe, row.probe, "The probe has this name."), kKernelColumn,
       COLUMN(figure, row.figure.name, "The probe gave the records this name."),
       COLUMN(process, row.process, "The launch ran in this process."),
       COLUMN(launch, row.launch, "It has this number."),
       COLUMN(block, row.words[0] >> 32, "The block with this linear index wrote the record."),
       COLUMN(thread, row.words[0] % (1U << kRecordSiteShift),
              "Its thread with this linear index did."),
       kProbeFunction, kProbeOffset, kProbeFile, kProbeLine,
       COLUMN(fields, row.figure.fields, "The probe gave the values these names."),
       COLUMN_IF(value_1, row.figure.size >= 1, row.words[1], "This is the first value."),
       COLUMN_IF(value_2, row.figure.size >= 2, row.words[2], "This is the second value."),
       COLUMN_IF(value_3, row.figure.size >= 3, row.words[3], "This is the third value."),
       COLUMN_IF(value_4, row.figure.size >= 4, row.words[4], "This is the fourth value."),
       COLUMN_IF(value_5, row.figure.size >= 5, row.words[5], "This is the fifth value."),
       COLUMN_IF(value_6, row.figure.size >= 6, row.words[6], "This is the sixth value.")},
      [&profile = report.profile](auto add) {
        profile.part<profile::probes::ProbeResults>().visit_records(
            profile, [&](uint32_t process, const auto& kernel, const auto& chunk) {
              record_rows(process, kernel, chunk, add);
            });
      });
}

}  // namespace

std::vector<Table> probe_tables(const Report& report) {
  return {
      figure_table({"probe_totals", "It has a row for each figure that a probe keeps of a kernel."},
                   {kProbePer,
                    COLUMN(probed_launches, row.owner.kernel->probed_launches,
                           "This many launches ran with the probes."),
                    COLUMN(detached_launches, row.owner.kernel->detached_launches,
                           "This many launches ran without them.")},
                   report, total_rows),
      figure_table({"probe_lines", "It has a row for each figure and source line."},
                   {kProbeFile, kProbeLine}, report, line_rows),
      figure_table({"probe_opcodes", "It has a row for each figure and opcode."}, {kProbeOpcode},
                   report, opcode_rows),
      figure_table(
          {"probe_sites",
           "It has a row for each figure and each place in the machine code where its probe "
           "stands.",
           {},
           Reach::kViewer},
          {kProbeFunction, kProbeOffset, kProbeOpcode,
           COLUMN(instructions, row.instructions, "The place covers this many instructions."),
           kProbeFile, kProbeLine},
          report, site_rows),
      figure_table(
          {"probe_units",
           "It has a row for each warp, block or SM, of the figures that are kept for those.",
           {},
           Reach::kViewer},
          {kProbePer, COLUMN(unit, row.index / row.sums.figure->buckets(),
                             "The warp, block or SM has this number.")},
          report, unit_rows),
      probe_records_table(report)};
}

}  // namespace warpglass::analysis
