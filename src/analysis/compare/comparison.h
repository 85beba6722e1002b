#pragma once

#include "analysis/compare/compared_metrics.h"
#include "analysis/compare/tree_comparison.h"
#include "analysis/kernel_summary.h"
#include "analysis/table.h"

// What has changed between two profiles?
namespace warpglass::analysis {

struct ComparedKernel {
  // One is missing for a kernel that is new or gone.
  std::optional<KernelSummary> before, after;
  std::vector<ComparedNode> tree;  // empty unless both were traced
  double chance_ns = 0;            // by how much its total time may be off
  // A smaller change of the mean time is within the noise, or too small to matter to the run.
  std::optional<double> noise_pct;
  bool is_guessed = false;  // their names differ, and they were paired because they are alike

  [[nodiscard]] const std::string& name() const { return (after ? after : before)->name; }
  // Of the mean time, in percent. Nothing unless both are known, and both or neither were traced.
  [[nodiscard]] std::optional<double> change_pct() const;
  // Those that both sides have, by name. They are summed up anew each time.
  [[nodiscard]] std::vector<ComparedMetric> metrics() const;
};

// The host decides how long the GPU is idle, and a host's speed varies far more than a GPU's.
constexpr double kHostNoise = 0.2;

struct ComparedOperator {
  std::string_view name;
  double old_ns = 0;
  double new_ns = 0;
};

struct ComparedTotal {
  std::string_view name;   // in the table
  std::string_view label;  // in a sentence
  double old_ns = 0;
  double new_ns = 0;
  double noise_ns = 0;

  [[nodiscard]] std::optional<double> change_pct() const;
  [[nodiscard]] std::optional<double> noise_pct() const;
};

// A total, or a kernel's mean time, that grew by more than a limit.
struct Excess {
  std::string subject;  // "time of copy"
  double change_pct = 0;
  bool is_noise = false;
};

struct KernelChoice {
  std::string pattern;  // for messages, and to prefer the kernel that has just this name
  std::function<bool(const std::string& name)> selects;  // all, if it is empty
};

struct ComparisonScope {
  KernelChoice kernels;
  // Where given, `kernels` names one kernel of the old profile, and this its twin in the new one.
  std::optional<KernelChoice> twin;
};

// It points into both reports.
struct Comparison {
  // Those in both profiles, by the time gained or lost; then the new ones, then those that are
  // gone.
  std::vector<ComparedKernel> kernels;
  std::vector<ComparedTotal> totals;        // none where the two sides may not hold the same work
  std::vector<ComparedOperator> operators;  // by the time gained or lost
  bool has_steps = false;                   // so the operators' times are of a typical one
  std::vector<std::string> notes;           // on all that makes the two sides unlike

  // diff_totals, diff_kernels, diff_metrics, diff_tree and diff_operators.
  [[nodiscard]] std::vector<Table> tables() const;
  // The totals come first, and guessed pairs are left out. Throws Error if a kernel was traced on
  // one side only, or if no kernel has a time on both sides and the totals do not fail either.
  [[nodiscard]] std::vector<Excess> slower_than(double percent) const;
};

// Throws Error if the scope selects no kernel, or no single twin.
Comparison compare(const Report& old_report, const Report& new_report,
                   const ComparisonScope& scope = {});

// Compares the old side of one of a comparison's rows with the new side of another. Throws Error if
// either lacks that side.
Comparison compare_sides(const ComparedKernel& old_row, const ComparedKernel& new_row);

// In percent; nothing if either is missing, or if something grew from 0.
std::optional<double> percent_change(std::optional<double> before, std::optional<double> after);

}  // namespace warpglass::analysis
