#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "analysis/advice/findings.h"
#include "analysis/counters/diagnosis.h"
#include "analysis/job/effort.h"
#include "analysis/losses.h"
#include "analysis/source/source_page.h"
#include "profile/calls/thread_observer.h"

namespace warpglass::analysis {

namespace job {
class JobSums;
}

// A profile and the analyses of it. Each is made when it is first asked for and is then kept, so
// the profile's files must stay, and only one thread may ask. The analyses point into each other,
// so a report stays where it was made.
class Report {
 public:
  // The path is a profile or Nsight Compute's output. Throws Error if it is neither, if a rule has
  // a mistake, or if no launch matches the choice.
  explicit Report(const std::filesystem::path& path,
                  const std::vector<std::string>& rule_folders = {},
                  const profile::LaunchChoice& choice = {});
  Report(const std::filesystem::path& path, rules::RuleSet loaded_rules,
         const profile::LaunchChoice& choice = {}, const job::Effort& effort = {});
  Report() = default;  // of nothing
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

  rules::RuleSet rules;
  profile::Profile profile;

  // These replay the traced events, which may take minutes.
  const profile::Trace& trace() const;
  const std::vector<KernelAnalysis>& kernels() const;
  const std::vector<LossRow>& losses() const;
  const std::vector<std::string>& method() const;
  const std::vector<Finding>& findings() const;  // the verdicts come first
  // Always replays, and what it finds then serves as trace() too.
  void replay(profile::ThreadObserver& observer) const;

  // These replay nothing.
  const job::JobSums& job() const;
  const SourcePages& sources() const;
  const Configurations& configurations() const;
  const std::vector<Diagnosis>& diagnoses() const;
  const std::vector<std::string>& scope() const;
  // Without those that only the events show, unless they have been replayed.
  [[nodiscard]] std::vector<LossRow> losses_so_far() const;
  [[nodiscard]] bool has_replayed() const { return trace_.has_value(); }

  // One feature's analysis. T is any class whose constructor takes the report.
  template <typename T>
  const T& part() const {
    std::shared_ptr<const void>& part = parts_[typeid(T)];
    if (!part) part = std::make_shared<T>(*this);
    return *static_cast<const T*>(part.get());
  }

 private:
  mutable std::shared_ptr<const job::JobSums> job_;
  mutable std::optional<profile::Trace> trace_;
  mutable std::optional<std::vector<KernelAnalysis>> kernels_;
  mutable std::optional<std::vector<LossRow>> losses_;
  mutable std::optional<std::vector<std::string>> scope_, method_;
  mutable std::optional<std::vector<Finding>> findings_;
  mutable std::optional<SourcePages> sources_;
  mutable std::optional<Configurations> configurations_;
  mutable std::optional<std::vector<Diagnosis>> diagnoses_;
  mutable std::map<std::type_index, std::shared_ptr<const void>> parts_;
};

}  // namespace warpglass::analysis
