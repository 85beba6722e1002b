#pragma once

#include "analysis/job/effort.h"
#include "analysis/job/sums.h"

namespace warpglass::analysis::job {

// The sums of a profile's timeline. Each process is reduced by itself, or with those that share its
// GPUs, and their summaries are added in the outline's order, so any number of threads gives the
// same. With --cpu, they are of the whole timeline, which is in memory anyway.
class JobSums {
 public:
  explicit JobSums(const profile::Profile& profile, const Effort& effort = {});
  JobSums(const JobSums&) = delete;
  JobSums& operator=(const JobSums&) = delete;

  // What the ids and pointers of the sums refer to.
  [[nodiscard]] const timeline::Timeline& model() const { return *model_; }
  // It has the work by context, with the model's names.
  [[nodiscard]] const profile::host::Host& host() const { return *host_; }
  // Each once, in no order.
  [[nodiscard]] std::vector<std::string_view> kernel_names() const;
  // All of them, where the sums hold only those of the first processes.
  void visit_steps(const profile::Profile& profile,
                   const std::function<void(const python::Step&)>& visitor) const;

  Sums sums;

 private:
  using Group = std::vector<uint32_t>;  // processes of the outline

  [[nodiscard]] std::vector<const timeline::Process*> processes_of(const Group& group) const;
  void add(const Group& group, ByteView summary);
  void add_all(const profile::Profile& profile, const Effort& effort);

  timeline::Timeline merged_model_;
  profile::host::Host merged_host_;
  const timeline::Timeline* model_ = &merged_model_;
  const profile::host::Host* host_ = &merged_host_;
};

// Makes and keeps the summaries of a rank's processes, whose files are in the job's folder.
void keep_summaries(const std::filesystem::path& folder, uint32_t rank);

}  // namespace warpglass::analysis::job
