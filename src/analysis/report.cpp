#include "analysis/report.h"

#include <fmt/format.h>

#include "analysis/chosen_launches.h"
#include "analysis/host/host_report.h"
#include "analysis/job/job_sums.h"
#include "analysis/job/rank_comparison.h"
#include "analysis/limiter/limiter_report.h"
#include "analysis/notes.h"
#include "analysis/phases/phase_report.h"
#include "analysis/probes/probe_cures.h"
#include "analysis/probes/probe_report.h"
#include "analysis/python/python_report.h"
#include "analysis/sensors/sensor_report.h"
#include "analysis/timeline/summary.h"
#include "analysis/unfinished_runs.h"
#include "analysis/wording.h"
#include "profile/calls/replay.h"

namespace warpglass::analysis {
namespace {

template <typename T>
void append(std::vector<T>& list, std::vector<T> more) {
  std::move(more.begin(), more.end(), std::back_inserter(list));
}

std::vector<std::string> printable_lines(std::vector<std::string> lines) {
  for (std::string& line : lines) line = printable(line);
  return lines;
}

}  // namespace

Report::Report(const std::filesystem::path& path, const std::vector<std::string>& rule_folders,
               const profile::LaunchChoice& choice)
    : Report(path, rules::load_rules(rule_folders), choice) {}

Report::Report(const std::filesystem::path& path, rules::RuleSet loaded_rules,
               const profile::LaunchChoice& choice, const job::Effort& effort)
    : rules(std::move(loaded_rules)),
      profile(profile::open_profile(path, profile::SourceLines::kRead, choice.ranks)),
      job_(std::make_shared<job::JobSums>(profile, effort)) {
  // Opening reads none of the timeline's records, so only their sums tell of damage to them.
  for (const auto& [process, damage] : job().sums.damage) {
    profile::RecordedProcess& recorded = profile.processes[process->file];
    if (recorded.damaged_chunks == 0) recorded.first_damage = damage.first;
    recorded.damaged_chunks += damage.chunks;
  }
  keep_chosen(profile, choice, job().kernel_names());
}

const job::JobSums& Report::job() const {
  if (!job_) job_ = std::make_shared<job::JobSums>(profile);
  return *job_;
}

const profile::Trace& Report::trace() const {
  if (!trace_) trace_ = profile::replay(profile);
  return *trace_;
}

void Report::replay(profile::ThreadObserver& observer) const {
  profile::Trace trace = profile::replay(profile, &observer);
  if (!trace_) trace_ = std::move(trace);
}

const std::vector<KernelAnalysis>& Report::kernels() const {
  if (!kernels_) kernels_ = analyse_kernels(profile, trace());
  return *kernels_;
}

const SourcePages& Report::sources() const {
  if (!sources_) sources_ = source_pages(profile);
  return *sources_;
}

const Configurations& Report::configurations() const {
  if (!configurations_) configurations_ = merge_launches(profile.measurements);
  return *configurations_;
}

const std::vector<Diagnosis>& Report::diagnoses() const {
  if (!diagnoses_)
    diagnoses_ = diagnose(rules, configurations(), sources(), profile.part<profile::Replays>());
  return *diagnoses_;
}

std::vector<LossRow> Report::losses_so_far() const {
  std::vector<LossRow> losses = find_losses(profile, trace_ ? &*trace_ : nullptr);
  if (profile.ncu_cut_line != 0) {
    losses.push_back(
        {.kind = "file_cut",
         .subject = profile.path.filename(),
         .text = fmt::format("Line {} is cut short, so the file may lack values and launches.",
                             profile.ncu_cut_line)});
  }
  add_timeline_losses(profile, losses);
  add_host_losses(profile, losses);
  part<ProbeReport>().add_losses(losses);
  std::ranges::stable_sort(losses, {}, &LossRow::severity);
  return losses;
}

const std::vector<LossRow>& Report::losses() const {
  trace();
  if (!losses_) losses_ = losses_so_far();
  return *losses_;
}

const std::vector<std::string>& Report::scope() const {
  if (scope_) return *scope_;
  auto notes = profile.from_ncu ? printable_lines(profile.import_notes) : scope_notes(profile);
  append(notes, summed_notes(diagnoses(), NoteKind::kWhyNoVerdict));
  add_timeline_scope(part<TimelineSummary>(), profile, notes);
  append(notes, choice_notes(profile));
  append(notes, unfinished_run_notes(profile.path));
  return scope_.emplace(std::move(notes));
}

const std::vector<std::string>& Report::method() const {
  if (method_) return *method_;
  std::vector<std::string> notes =
      method_notes(profile, trace(), !std::ranges::all_of(kernels(), &KernelAnalysis::has_phases));
  append(notes, summed_notes(diagnoses(), NoteKind::kCaveat));
  add_timeline_method(part<TimelineSummary>(), profile, notes);
  append(notes, part<SensorReport>().notes);
  part<HostReport>().add_notes(notes);
  part<ProbeReport>().add_notes(notes);
  return method_.emplace(std::move(notes));
}

const std::vector<Finding>& Report::findings() const {
  if (findings_) return *findings_;
  std::vector<Finding> findings = verdict_findings(diagnoses());
  append(findings, part<TimelineSummary>().findings);
  append(findings, job::compare_ranks(*this));
  append(findings, python::model_findings(*this));
  append(findings, part<PhaseReport>().in_place_of(find_findings(kernels())));
  append(findings, part<SensorReport>().findings);
  append(findings, part<LimiterReport>().findings);
  append(findings, find_probe_cures(part<ProbeReport>().sums()));
  return findings_.emplace(std::move(findings));
}

}  // namespace warpglass::analysis
