#pragma once

#include "analysis/job/sums.h"
#include "base/cores.h"

namespace warpglass::analysis::job {

struct Effort {
  unsigned threads = usable_cores();
  size_t records_in_stretch = profile::timeline::Reader::kRecordsInStretch;
};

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

// Keeps the summary of each of the profile's processes, so that a report need not make them.
void keep_summaries(const profile::Profile& profile);

}  // namespace warpglass::analysis::job
