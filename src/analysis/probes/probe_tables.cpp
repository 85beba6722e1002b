#include "analysis/probes/probe_report.h"

namespace warpglass::analysis {
namespace {

using profile::probes::Instruction;

// What every row starts with.
struct FigureCells {
  std::string_view probe, kernel, figure;
  const ProbeSums& owner;
  const FigureSums& sums;

  [[nodiscard]] Cell bucket(uint64_t index) const {
    return cell_if(sums.figure->kind == FigureKind::kHistogram, index % sums.figure->buckets());
  }
};

using FigureRowsMaker = void (*)(const FigureCells&, const RowVisitor&);

Table figure_table(std::string_view name, std::initializer_list<std::string_view> own_columns,
                   const std::vector<ProbeSums>& all, FigureRowsMaker make_rows) {
  std::vector<std::string_view> columns{"probe", "kernel", "figure"};
  columns.insert(columns.end(), own_columns);
  columns.insert(columns.end(), {"bucket", "value"});
  return {name, columns, [&all, make_rows](const RowVisitor& visit) {
            for (const ProbeSums& owner : all) {
              for (const FigureSums& sums : owner.figures) {
                make_rows({owner.file->name, owner.kernel->name, sums.figure->name, owner, sums},
                          visit);
              }
            }
          }};
}

Cell file_cell(const std::string& file) { return cell_if(!file.empty(), std::string_view(file)); }
Cell line_cell(uint32_t line) { return cell_if(line != 0, uint64_t{line}); }

void total_rows(const FigureCells& of, const RowVisitor& visit) {
  const profile::probes::KernelFigures& kernel = *of.owner.kernel;
  for (size_t i = 0; i < of.sums.total.size(); ++i) {
    visit({of.probe, of.kernel, of.figure, rows_name(*of.sums.figure), kernel.probed_launches,
           kernel.detached_launches, of.bucket(i), of.sums.total[i]});
  }
}

void line_rows(const FigureCells& of, const RowVisitor& visit) {
  for (const auto& [line, buckets] : of.sums.by_line) {
    for (size_t i = 0; i < buckets.size(); ++i) {
      if (buckets[i] == 0) continue;
      visit({of.probe, of.kernel, of.figure, file_cell(line.first), line_cell(line.second),
             of.bucket(i), buckets[i]});
    }
  }
}

void opcode_rows(const FigureCells& of, const RowVisitor& visit) {
  for (const auto& [opcode, buckets] : of.sums.by_opcode) {
    for (size_t i = 0; i < buckets.size(); ++i) {
      if (buckets[i] != 0)
        visit({of.probe, of.kernel, of.figure, opcode, of.bucket(i), buckets[i]});
    }
  }
}

void site_rows(const FigureCells& of, const RowVisitor& visit) {
  if (of.sums.by_line.empty()) return;
  for (const auto& [index, value] : of.sums.rows->values) {
    const ProbedSpan& span = of.owner.file->sites.spans[index / of.sums.figure->buckets()];
    const Instruction first = of.owner.kernel->instruction(span);
    visit({of.probe, of.kernel, of.figure, first.function, uint64_t{first.offset}, first.opcode,
           uint64_t{span.instructions}, file_cell(first.source.file), line_cell(first.source.line),
           of.bucket(index), value});
  }
}

void unit_rows(const FigureCells& of, const RowVisitor& visit) {
  const Figure& figure = *of.sums.figure;
  if (figure.is_by_site()) return;
  for (const auto& [index, value] : of.sums.rows->values) {
    visit({of.probe, of.kernel, of.figure, rows_name(figure), index / figure.buckets(),
           of.bucket(index), value});
  }
}

void record_rows(uint64_t process, const profile::probes::KernelFigures& kernel,
                 const format::ProbeRecords& records, const RowVisitor& visit) {
  size_t index = records.figure;
  auto file = kernel.files.begin();
  while (file != kernel.files.end() && index >= file->figures.size())
    index -= file++->figures.size();
  if (file == kernel.files.end() || file->figures[index].kind != FigureKind::kRecords) return;
  const Figure& figure = file->figures[index];
  std::map<uint32_t, Instruction> sites;
  for (size_t at = 0; at + figure.size < records.words.size(); at += figure.size + 1) {
    const uint64_t origin = records.words[at];
    const uint32_t site = static_cast<uint32_t>(origin) >> kRecordSiteShift;
    const auto [known, is_new] = sites.try_emplace(site);
    if (is_new && site < file->sites.spans.size())
      known->second = kernel.instruction(file->sites.spans[site]);
    const Instruction& where = known->second;
    const auto field = [&](size_t number) {
      return number <= figure.size ? Cell(records.words[at + number]) : Cell();
    };
    visit({std::string_view(file->name), std::string_view(kernel.name),
           std::string_view(figure.name), process, records.launch, origin >> 32,
           origin % (1U << kRecordSiteShift), where.function, uint64_t{where.offset},
           file_cell(where.source.file), line_cell(where.source.line),
           std::string_view(figure.fields), field(1), field(2), field(3), field(4), field(5),
           field(6)});
  }
}

}  // namespace

std::vector<Table> ProbeReport::tables() const {
  return {figure_table("probe_totals", {"per", "probed_launches", "detached_launches"}, sums_,
                       total_rows),
          figure_table("probe_lines", {"file", "line"}, sums_, line_rows),
          figure_table("probe_opcodes", {"opcode"}, sums_, opcode_rows)};
}

std::vector<Table> ProbeReport::long_tables() const {
  const auto records = [this](const RowVisitor& visit) {
    if (results_ == nullptr) return;
    results_->visit_records(profile_, [&](uint32_t process, const auto& kernel, const auto& chunk) {
      record_rows(process, kernel, chunk, visit);
    });
  };
  return {
      figure_table("probe_sites", {"function", "offset", "opcode", "instructions", "file", "line"},
                   sums_, site_rows),
      figure_table("probe_units", {"per", "unit"}, sums_, unit_rows),
      {"probe_records",
       {"probe", "kernel", "figure", "process", "launch", "block", "thread", "function", "offset",
        "file", "line", "fields", "value_1", "value_2", "value_3", "value_4", "value_5", "value_6"},
       records}};
}

}  // namespace warpglass::analysis
