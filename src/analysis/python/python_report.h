#pragma once

#include "analysis/python/operator_costs.h"
#include "analysis/python/steps.h"
#include "analysis/python/work_sums.h"
#include "analysis/report.h"

// Which lines, operators and modules of a Python program does the GPU's time come from?
namespace warpglass::analysis::python {

struct WorkGroup : SummedWork {
  const timeline::Origin* origin = nullptr;
  const timeline::Gpu* gpu = nullptr;
};

// Some groups. The heaviest of them stands for all where they differ.
struct GroupSum : WorkSum {
  const WorkGroup* heaviest = nullptr;
  uint64_t calls = 0;  // of their operator

  void add(const WorkGroup& group);
  [[nodiscard]] const timeline::Origin& origin() const { return *heaviest->origin; }
};

struct OperatorSum : GroupSum {
  std::optional<Cost> cost;  // of one call
  Roofs roofs;

  [[nodiscard]] std::optional<double> per_second(double Cost::*amount) const;
  // How near it is to the roof that binds it.
  [[nodiscard]] std::optional<double> roof_share() const;
  [[nodiscard]] bool is_memory_bound() const;
};

struct ModuleSum : WorkSum {
  std::string_view path;
  std::string_view of_class;  // empty if it was never called itself, as a list of layers is not
  uint64_t self_ns = 0;
};

// Empty unless the profile has Python's stacks. Each list has the most time first.
struct PythonReport {
  explicit PythonReport(const Report& report);

  const timeline::Timeline& model;
  const WorkSums& sums;
  std::vector<WorkGroup> groups;
  WorkSum all;
  uint64_t attributed_kernel_ns = 0;  // that has a line
  std::vector<GroupSum> lines;
  std::vector<OperatorSum> operators;  // by name and inputs
  std::vector<GroupSum> classes;
  std::vector<ModuleSum> modules;
  const std::vector<Step>& steps;  // in a large job, those of its first ranks
  uint64_t steps_in_process;       // the most that one has
  const TypicalOperators& typical_operators;
};

// Those that come from what the model computes, and not from the GPU's idle time.
std::vector<Finding> model_findings(const Report& report);

}  // namespace warpglass::analysis::python
