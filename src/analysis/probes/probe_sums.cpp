#include "analysis/probes/probe_sums.h"

#include <numeric>

namespace warpglass::analysis {

uint64_t bucket_sum(const Buckets& buckets) {
  return std::accumulate(buckets.begin(), buckets.end(), uint64_t{0});
}

uint64_t FigureSums::sum() const { return bucket_sum(total); }

uint64_t FigureSums::on_line(const LineKey& line) const {
  const auto found = by_line.find(line);
  return found == by_line.end() ? 0 : bucket_sum(found->second);
}

ProbeSums::ProbeSums(const profile::probes::KernelFigures& kernel, const format::ProbedFile& file,
                     size_t first_figure)
    : kernel(&kernel), file(&file) {
  for (const Figure& figure : file.figures) {
    const profile::probes::SummedFigure& rows = kernel.figures[first_figure++];
    FigureSums& sums = figures.emplace_back(FigureSums{&figure, &rows, Buckets(figure.buckets())});
    for (const auto& entry : rows.values) {
      const auto add_to = [&](Buckets& buckets) {
        buckets.resize(figure.buckets());
        figure.merge(buckets[entry.first % figure.buckets()], entry.second);
      };
      if (!figure.is_by_site() || figure.kind == FigureKind::kRecords) {
        add_to(sums.total);
        continue;
      }
      const ProbedSpan& span = file.sites.spans[entry.first / figure.buckets()];
      for (uint32_t i = 0; i < (figure.rows == FigureRows::kInstruction ? span.instructions : 1);
           ++i) {
        const profile::probes::Instruction instruction = kernel.instruction(span, i);
        add_to(sums.total);
        add_to(sums.by_line[{instruction.source.file, instruction.source.line}]);
        add_to(sums.by_opcode[instruction.opcode]);
      }
    }
  }
}

const FigureSums* ProbeSums::find(std::string_view figure) const {
  for (const FigureSums& each : figures) {
    if (each.figure->name == figure) return &each;
  }
  return nullptr;
}

std::vector<ProbeSums> sum_probes(const profile::probes::ProbeResults& results) {
  std::vector<ProbeSums> all;
  for (const profile::probes::KernelFigures& kernel : results.kernels()) {
    size_t first_figure = 0;
    for (const format::ProbedFile& file : kernel.files) {
      if (kernel.probed_launches > 0) all.emplace_back(kernel, file, first_figure);
      first_figure += file.figures.size();
    }
  }
  return all;
}

}  // namespace warpglass::analysis
