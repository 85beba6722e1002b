#pragma once

#include "base/probe_figures.h"
#include "instrument/probe_compiler/allocation.h"
#include "instrument/probe_compiler/ptx.h"
#include "instrument/probes/triggers.h"

namespace warpglass::instrument {

// What a figure's address leads to, as Storage::Table in include/warpglass/probe/storage.cuh.
struct FigureTable {
  uint64_t words = 0;  // an address
  uint32_t rows = 0;
  uint32_t copy_mask = 0;
};

constexpr size_t kMostFigures = 32;

// The probes and figures of one source file, from its PTX.
class ProbeFile {
 public:
  struct Probe {
    uint32_t line = 0;
    uint32_t where = 0;
    std::vector<PtxBlock> blocks;
  };

  // Tables call it `name`, and errors `path`. Throws Error if it has something that a probe cannot.
  ProbeFile(std::string name, std::string path, std::string_view ptx);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<Figure>& figures() const { return figures_; }
  [[nodiscard]] const std::vector<Probe>& probes() const { return probes_; }

  // A probe's code for one kind of place. Throws Error if it cannot be made.
  [[nodiscard]] AllocatedSteps specialize(const Probe& probe, const Trigger& trigger) const;

 private:
  void add_figure(const PtxVariable& variable);

  std::string name_;
  std::string path_;
  std::vector<Figure> figures_;
  std::vector<std::string> figure_symbols_;
  std::vector<Probe> probes_;
};

}  // namespace warpglass::instrument
