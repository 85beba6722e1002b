#pragma once

#include "profile/probes/probe_results.h"

// What did one file of probes find in one kernel, in all and by line and opcode?
namespace warpglass::analysis {

using LineKey = std::pair<std::string, uint32_t>;  // file and line; "" and 0 if not known
using Buckets = std::vector<uint64_t>;             // only a histogram has more than one

struct FigureSums {
  const Figure* figure = nullptr;
  const profile::probes::SummedFigure* rows = nullptr;
  Buckets total;
  std::map<LineKey, Buckets> by_line;  // this and the next only of figures by site or instruction
  std::map<std::string_view, Buckets> by_opcode;

  // Over all buckets.
  [[nodiscard]] uint64_t sum() const;
  [[nodiscard]] uint64_t on_line(const LineKey& line) const;
};

// It points into the profile.
struct ProbeSums {
  ProbeSums(const profile::probes::KernelFigures& kernel, const format::ProbedFile& file,
            size_t first_figure);

  // Null if it has none of that name.
  [[nodiscard]] const FigureSums* find(std::string_view figure) const;

  const profile::probes::KernelFigures* kernel;
  const format::ProbedFile* file;
  std::vector<FigureSums> figures;
};

uint64_t bucket_sum(const Buckets& buckets);

// By kernel, in the order of their first probed launches, and then by file.
std::vector<ProbeSums> sum_probes(const profile::probes::ProbeResults& results);

}  // namespace warpglass::analysis
