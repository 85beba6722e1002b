#include "analysis/job/job_sums.h"

#include <utility>

#include "analysis/job/summary_codec.h"
#include "analysis/job/summary_files.h"
#include "base/ordered_jobs.h"
#include "base/process.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"

namespace warpglass::analysis::job {
namespace {

using profile::timeline::outline_of;
using timeline::Process;

Bytes summary_of(const profile::Profile& profile, std::span<const uint32_t> group,
                 const Effort& effort) {
  const SummaryFile file(profile, group);
  if (std::optional<Bytes> kept = file.read()) return std::move(*kept);
  const size_t records = effort.records_in_stretch != 0
                             ? effort.records_in_stretch
                             : profile::timeline::Reader::kRecordsInStretch;
  const std::unique_ptr<Reduced> reduced = reduce(profile, group, records);
  auto& [timeline, host, sums] = *reduced;
  std::vector<const Process*> processes;
  processes.reserve(group.size());
  for (const Process& process : timeline.processes) processes.push_back(&process);
  Bytes summary = encode_summary(sums, timeline, processes, host);
  // The damage may be mended, or may have been a passing error of the file system.
  if (sums.damage.empty()) file.write(summary);
  return summary;
}

// Joins each process with all those that use one of its GPUs, and so on. Gives their indexes.
std::vector<std::vector<size_t>> sharing_groups(const std::vector<std::vector<uint32_t>>& gpus) {
  std::map<uint32_t, std::vector<size_t>> users;
  for (size_t at = 0; at < gpus.size(); ++at) {
    for (const uint32_t gpu : gpus[at]) users[gpu].push_back(at);
  }
  std::vector<std::vector<size_t>> groups;
  std::vector<bool> is_taken(gpus.size());
  for (size_t first = 0; first < gpus.size(); ++first) {
    if (is_taken[first]) continue;
    is_taken[first] = true;
    std::vector<size_t>& group = groups.emplace_back(1, first);
    for (size_t next = 0; next < group.size(); ++next) {
      for (const uint32_t gpu : gpus[group[next]]) {
        for (const size_t user : std::exchange(users[gpu], {})) {
          if (!is_taken[user]) group.push_back(user);
          is_taken[user] = true;
        }
      }
    }
    std::ranges::sort(group);
  }
  return groups;
}

}  // namespace

JobSums::JobSums(const profile::Profile& profile, const Effort& effort) {
  const Group all = outline_of(profile).all();
  if (const auto& host = profile.part<profile::host::Host>(); !host.recordings.empty()) {
    model_ = &profile::timeline::timeline_of(profile);
    host_ = &host;
    sums.add(reduce(*profile.timeline), *model_);
  } else if (!all.empty()) {
    outline_of(profile).copy_to(merged_model_, all);
    const SummaryFile file(profile, all);
    if (const std::optional<Bytes> kept = file.read()) {
      add(all, *kept);
    } else {
      add_all(profile, effort);
      if (all.size() > 1 && profile.ranks.text.empty() && file.is_worth_keeping() &&
          sums.damage.empty())
        file.write(encode_summary(sums, merged_model_, processes_of(all), merged_host_));
    }
    merged_model_.end_ns = std::max(merged_model_.end_ns, sums.end_ns);
  }
  sums.uses.finish(*model_);
  const auto place = [this](const auto& item) { return model_->place_of(*item.process); };
  std::ranges::stable_sort(sums.memory_peaks, {}, place);
  std::ranges::stable_sort(sums.activities, {}, place);
  if (!std::ranges::is_sorted(sums.steps.steps, {}, place))
    std::ranges::stable_sort(sums.steps.steps, {}, place);
}

std::vector<const Process*> JobSums::processes_of(const Group& group) const {
  std::vector<const Process*> processes;
  processes.reserve(group.size());
  for (const uint32_t index : group) processes.push_back(&merged_model_.processes[index]);
  return processes;
}

void JobSums::add(const Group& group, ByteView summary) {
  sums.add(decode_summary(summary, merged_model_, processes_of(group), merged_host_),
           merged_model_);
  if (merged_model_.processes.size() > 1) sums.steps.thin_out();
}

void JobSums::visit_steps(const profile::Profile& profile,
                          const std::function<void(const python::Step&)>& visitor) const {
  if (sums.steps.halvings == 0) {
    std::ranges::for_each(sums.steps.steps, visitor);
    return;
  }
  for (const uint32_t process : outline_of(profile).all()) {
    Reduced scratch;
    const Sums own = decode_summary(summary_of(profile, {&process, 1}, {}), scratch.timeline,
                                    processes_of({process}), scratch.host);
    std::ranges::for_each(own.steps.steps, visitor);
  }
}

// Only its summary tells which GPUs a process has used. So those of a host wait for each other, and
// processes that share a GPU are reduced once more, together.
void JobSums::add_all(const profile::Profile& profile, const Effort& effort) {
  std::vector<Group> hosts;
  std::map<std::string_view, size_t> host_indexes;
  for (uint32_t at = 0; at < merged_model_.processes.size(); ++at) {
    const size_t host =
        host_indexes.try_emplace(merged_model_.processes[at].host, hosts.size()).first->second;
    hosts.resize(host_indexes.size());
    hosts[host].push_back(at);
  }
  std::vector<Group> shared;
  std::vector<Bytes> of_host;
  std::vector<std::vector<uint32_t>> gpus;
  const auto add_host = [&](const Group& host) {
    for (const std::vector<size_t>& members : sharing_groups(gpus)) {
      Group group;
      for (const size_t member : members) group.push_back(host[member]);
      group.size() == 1 ? add(group, of_host[members[0]]) : shared.push_back(group);
    }
    of_host.clear();
    gpus.clear();
  };
  const auto threads =
      static_cast<unsigned>(std::min<size_t>(effort.threads, merged_model_.processes.size()));
  OrderedJobs jobs(threads, size_t{4} * threads);
  unsigned started = 0;
  const auto start = [&](const Group& group, auto finish) {
    const auto summary = std::make_shared<Bytes>();
    jobs.add(
        started++ % OrderedJobs::kQueues,
        [&, group, summary] { *summary = summary_of(profile, group, effort); },
        [summary, finish] { finish(*summary); });
  };
  for (const Group& host : hosts) {
    for (const uint32_t process : host) {
      start({process}, [&, process](Bytes& summary) {
        gpus.push_back(gpus_in_summary(summary, merged_model_.processes[process]));
        of_host.push_back(std::move(summary));
        if (process == host.back()) add_host(host);
      });
    }
  }
  jobs.finish_all();
  for (const Group& group : shared)
    start(group, [&](const Bytes& summary) { add(group, summary); });
  jobs.finish_all();
}

std::vector<std::string_view> JobSums::kernel_names() const {
  std::set<timeline::NameId> ids;
  for (const timeline::ProcessTotal& total : sums.totals.processes) {
    for (const auto& [name, times] : total.by_kernel) ids.insert(name);
  }
  std::vector<std::string_view> names;
  names.reserve(ids.size());
  for (const timeline::NameId id : ids) names.push_back(model_->names[id]);
  return names;
}

void keep_summaries(const std::filesystem::path& folder, uint32_t rank) {
  std::vector<std::filesystem::path> files = format::profile_files_in(folder);
  // If each rank opened the files of all, a job's end would grow with the square of its size.
  std::erase_if(files, [host = this_host()](const std::filesystem::path& file) {
    std::error_code error;
    return file.extension() != format::kFileExtension ||
           !file.filename().string().starts_with(host) ||
           std::filesystem::file_size(file, error) < SummaryFile::kLeastRecordedBytes;
  });
  const profile::Profile own =
      profile::open_files(folder, files, profile::SourceLines::kRead, {"own", {rank, rank}});
  for (const uint32_t process : outline_of(own).all()) {
    if (SummaryFile(own, {&process, 1}).is_worth_keeping()) summary_of(own, {&process, 1}, {});
  }
}

}  // namespace warpglass::analysis::job
