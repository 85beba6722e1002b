#pragma once

#include "analysis/phases/phase_sums.h"
#include "analysis/report.h"

// Who waits for whom inside a kernel?
namespace warpglass::analysis {

struct PhaseRow {
  PhaseId id = 0;
  const profile::CallSite* site = nullptr;
  std::string path;  // "loop 1 / wait for data"
  std::string function;
  PhaseSum sum;
  double share = 0;  // of its role's time
  std::optional<double> running_share;
  std::optional<double> exposed_share;  // of the SMs' time
  std::string ended_by;

  [[nodiscard]] const Phase& facts() const { return *site->phase; }
};

struct LoopRow {
  PhaseId id = 0;
  const profile::CallSite* site = nullptr;
  std::string path;
  uint64_t warp_ns = 0;  // with its inner loops
  double share = 0;
  std::optional<PhaseSum> iterations;  // its entries are those
};

struct Role {
  std::string name;
  RoleKind kind;
  uint64_t warps = 0;
  uint64_t warp_ns = 0;
  std::vector<PhaseRow> phases;  // in the order of the code
  std::vector<LoopRow> loops;
};

struct KernelPhases {
  const KernelAnalysis* kernel = nullptr;
  std::vector<Role> roles;                  // those that multiply come first
  std::optional<double> multiplying_share;  // of the SMs' time, at least
  uint32_t probe_ns = 0;
};

struct PhaseReport {
  // Replays the events once more, if the profile has phases.
  explicit PhaseReport(const Report& report);

  // The findings on phases, and those of the trace's that they do not explain.
  [[nodiscard]] std::vector<Finding> in_place_of(const std::vector<Finding>& of_trace) const;

  std::vector<KernelPhases> kernels;  // the longest first
  std::vector<Finding> findings;
};

// It takes the place of the kernel's `tail`, whose cause it names.
constexpr std::string_view kUnevenTiles = "pipeline_with_uneven_tiles";

// In phase_findings.cpp.
std::vector<Finding> find_phase_findings(const profile::Code& code, const KernelPhases& kernel);

}  // namespace warpglass::analysis
