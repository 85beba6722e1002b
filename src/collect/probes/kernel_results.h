#pragma once

#include "collect/probes/figure_layout.h"
#include "collect/probes/probe_rewriter.h"

namespace warpglass::collect {

// What the probes have found in one kernel of one cubin, on its way to the profile. One thread at a
// time may use it.
class KernelResults {
 public:
  // Writes the kernel's description.
  KernelResults(uint32_t id, const std::string& symbol, CubinWithProbes& cubin,
                const std::vector<instrument::ProbeFile>& files, Recording& recording);

  [[nodiscard]] const std::vector<format::ProbedFile>& files() const { return files_; }

  // Gives the launch's total of that figure.
  uint64_t add(size_t figure, const FigureRegion& region, std::span<const uint64_t> fetched);
  void add_records(size_t figure, uint64_t launch, std::vector<uint64_t> words);
  void count_launches(uint64_t probed, uint64_t detached);
  // Writes what is new.
  void save();

 private:
  Recording& recording_;
  std::vector<format::ProbedFile> files_;
  format::ProbeResults unsaved_;  // without the values
  std::vector<std::vector<uint64_t>> totals_;
};

}  // namespace warpglass::collect
