#include "analysis/timeline/transfers.h"

#include <utility>

namespace warpglass::analysis::timeline {
namespace {

// `faults` are in order and do not overlap.
void charge_kernels(const Process& process, uint32_t gpu, const std::vector<Span>& faults,
                    std::map<NameId, uint64_t>& by_kernel) {
  std::vector<uint64_t> before_ns{0};
  for (const Span& span : faults) before_ns.push_back(before_ns.back() + span.duration_ns());
  const auto served_until = [&](uint64_t time_ns) {
    const size_t next =
        std::ranges::upper_bound(faults, time_ns, {}, &Span::end_ns) - faults.begin();
    return before_ns[next] +
           (next < faults.size() ? overlap_ns(faults[next], Span{0, time_ns}) : 0);
  };
  for (const OwnedTrack& stream : tracks_of(process, TrackKind::kStream)) {
    if (stream.track->gpu != gpu) continue;
    for (const Interval& work : stream.track->intervals) {
      const uint64_t ns = served_until(work.end_ns) - served_until(work.start_ns);
      if (work.kind == Kind::kKernel && ns != 0) by_kernel[work.name] += ns;
    }
  }
}

}  // namespace

void Transfers::add(const Transfers& more) {
  pageable.add(more.pageable);
  pageable_bytes += more.pageable_bytes;
  pageable_between_kernels_ns += more.pageable_between_kernels_ns;
  pinned_bytes += more.pinned_bytes;
  pinned_ns += more.pinned_ns;
  longest.keep_longer(more.longest);
}

void Paging::add(const Paging& more) {
  gpu_faults += more.gpu_faults;
  cpu_faults += more.cpu_faults;
  to_device_bytes += more.to_device_bytes;
  to_host_bytes += more.to_host_bytes;
  serving_ns += more.serving_ns;
  for (const auto& [name, ns] : more.by_kernel) by_kernel[name] += ns;
  longest.keep_longer(more.longest);
}

std::pair<NameId, uint64_t> Paging::worst_kernel() const {
  if (by_kernel.empty()) return {};
  return *std::ranges::max_element(by_kernel, {}, [](const auto& each) { return each.second; });
}

void TransferFinder::add_stretch(const Timeline& timeline) {
  for (const Process& process : timeline.processes) {
    add_copies(timeline, process, processes_[&process]);
    add_paging(timeline, process, processes_[&process]);
  }
}

void TransferFinder::add_copies(const Timeline& timeline, const Process& process,
                                OfProcess& state) {
  constexpr uint64_t kLeastBytes = 64 << 10;
  const std::vector<OwnedTrack> streams = tracks_of(process, TrackKind::kStream);
  Span& kernels = state.kernels;
  for (const OwnedTrack& stream : streams) {
    const std::span<const Interval> work = timeline.in_stretch(*stream.track);
    const auto first = std::ranges::find(work, Kind::kKernel, &Interval::kind);
    if (first == work.end()) continue;
    const auto last = std::ranges::find(work.rbegin(), work.rend(), Kind::kKernel, &Interval::kind);
    kernels = {std::min(kernels.start_ns, first->start_ns), std::max(kernels.end_ns, last->end_ns)};
    transfers.pageable_between_kernels_ns += std::exchange(state.after_kernels_ns, 0);
  }
  for (const OwnedTrack& stream : streams) {
    for (const Interval& copy : timeline.in_stretch(*stream.track)) {
      if (copy.kind != Kind::kCopy) continue;
      const Detail& detail = timeline.details[copy.detail];
      if (detail.bytes < kLeastBytes) continue;
      if (detail.pageable) {
        transfers.pageable.add(copy.duration_ns());
        transfers.pageable_bytes += detail.bytes;
        transfers.pageable_between_kernels_ns += overlap_ns(copy, kernels);
        state.after_kernels_ns +=
            overlap_ns(copy, Span{std::max(kernels.start_ns, kernels.end_ns), UINT64_MAX});
        transfers.longest.keep_longer({{copy.start_ns, copy.end_ns}, &process});
      } else if (timeline.names[detail.text].find("pinned") != std::string::npos) {
        transfers.pinned_bytes += detail.bytes;
        transfers.pinned_ns += copy.duration_ns();
      }
    }
  }
}

void TransferFinder::add_paging(const Timeline& timeline, const Process& process,
                                OfProcess& state) {
  std::map<uint32_t, std::vector<Span>> faults_by_gpu;
  const auto add = [&](const OwnedTrack& owned, const Interval& interval) {
    const Detail& detail = timeline.details[interval.detail];
    if (detail.requested || interval.kind == Kind::kOther) return;
    state.serving.add(interval.start_ns, interval.end_ns);
    paging.longest.keep_longer({{interval.start_ns, interval.end_ns}, &process});
    if (interval.kind == Kind::kMigration) {
      const bool to_host = timeline.names[interval.name].ends_with("host");
      (to_host ? paging.to_host_bytes : paging.to_device_bytes) += detail.bytes;
    } else if (owned.track->gpu == kNone) {
      paging.cpu_faults += detail.faults;
    } else {
      paging.gpu_faults += detail.faults;
      uint64_t& end_ns = state.faults_end_ns[owned.track->gpu];
      const uint64_t from_ns = std::max(interval.start_ns, end_ns);
      if (from_ns < interval.end_ns)
        faults_by_gpu[owned.track->gpu].push_back({from_ns, end_ns = interval.end_ns});
    }
  };
  const uint64_t served_ns = state.serving.ns();
  visit_merged(timeline, tracks_of(process, TrackKind::kUnifiedMemory), add);
  paging.serving_ns += state.serving.ns() - served_ns;
  for (const auto& [gpu, faults] : faults_by_gpu)
    charge_kernels(process, gpu, faults, paging.by_kernel);
}

}  // namespace warpglass::analysis::timeline
