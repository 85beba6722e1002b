#include "profile/live/attribution.h"

#include <algorithm>

namespace warpglass::profile::live {
namespace {

// The timestamps of kernels that follow each other in a stream overlap a little.
constexpr double kSeamNs = 2000;
// Copies over PCIe stay below this.
constexpr double kNegligibleShare = 0.02;

double time_within(const Work& work, const format::LiveSample& sample) {
  const uint64_t start = std::max(work.start_ns, sample.start_ns);
  const uint64_t end = std::min(work.end_ns, sample.end_ns);
  return end > start ? static_cast<double>(end - start) : 0;
}

}  // namespace

Attribution::Attribution(std::vector<Work> work, Visitor visitor)
    : work_(std::move(work)), visitor_(std::move(visitor)) {
  std::stable_sort(work_.begin(), work_.end(),
                   [](const Work& a, const Work& b) { return a.start_ns < b.start_ns; });
}

void Attribution::retire(uint64_t time_ns) {
  const auto is_over = [&](const LaunchShare& launch) {
    if (launch.work.end_ns > time_ns) return false;
    if (launch.work.kernel != Work::kNoKernel) visitor_(launch);
    return true;
  };
  std::erase_if(under_way_, is_over);
  for (; next_ < work_.size() && work_[next_].start_ns <= time_ns; ++next_) {
    if (const LaunchShare launch{work_[next_]}; !is_over(launch)) under_way_.push_back(launch);
  }
}

void Attribution::move_to(const format::LiveSample& sample) {
  retire(sample.start_ns);
  for (; next_ < work_.size() && work_[next_].start_ns < sample.end_ns; ++next_) {
    under_way_.push_back({work_[next_]});
  }
}

void Attribution::skip(const format::LiveSample& sample) {
  move_to(sample);
  for (LaunchShare& launch : under_way_)
    launch.with_neighbours_ns += time_within(launch.work, sample);
}

void Attribution::add(const format::LiveSample& sample) {
  move_to(sample);
  double kernels_ns = 0;
  double transfers_ns = 0;  // at the peak's rate
  for (const LaunchShare& launch : under_way_) {
    (launch.work.kernel != Work::kNoKernel ? kernels_ns : transfers_ns) +=
        time_within(launch.work, sample) * launch.work.dram_share;
  }
  const bool transfers_show = transfers_ns > kNegligibleShare * kernels_ns;
  std::optional<uint32_t> kernel;
  double busy_ns = 0;
  double shared_ns = 0;
  uint64_t reach_ns = 0;
  bool is_one_kernel = true;
  for (const LaunchShare& launch : under_way_) {
    const Work& work = launch.work;
    if (work.kernel == Work::kNoKernel && !transfers_show) continue;
    busy_ns += time_within(work, sample);
    shared_ns += time_within({work.start_ns, std::min(work.end_ns, reach_ns)}, sample);
    reach_ns = std::max(reach_ns, work.end_ns);
    is_one_kernel = is_one_kernel && work.kernel == kernel.value_or(work.kernel);
    kernel = work.kernel;
  }
  const auto length_ns = static_cast<double>(sample.end_ns - sample.start_ns);
  const bool is_concurrent = shared_ns > std::min(kSeamNs, length_ns / 2);
  for (LaunchShare& launch : under_way_) {
    const double ns = time_within(launch.work, sample);
    if (ns == 0 || launch.work.kernel == Work::kNoKernel) continue;
    if (is_concurrent) {
      launch.beside_others.add(sample, length_ns * ns / (busy_ns - shared_ns), ns);
    } else if (is_one_kernel) {
      launch.own.add(sample, length_ns * ns / busy_ns, ns);
    } else {
      launch.with_neighbours_ns += ns;
    }
  }
}

}  // namespace warpglass::profile::live
