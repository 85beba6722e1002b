#include "collect/live/gpu_sampler.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "collect/core/kernel_run.h"
#include "cuda/nvml.h"

namespace warpglass::collect {
namespace {

constexpr size_t kImageSlices = 4;
constexpr uint64_t kLongestRoundNs = 250'000'000;

}  // namespace

GpuSampler::Claim::Claim(CUdevice device)
    : descriptor_(open(
          fmt::format("/tmp/warpglass-{}-{}-live.lock", getuid(), cuda::uuid_of(device)).c_str(),
          O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {}

GpuSampler::Claim::~Claim() {
  if (descriptor_ >= 0) close(descriptor_);
}

// Where there can be no lock, CUPTI decides.
bool GpuSampler::Claim::try_to_take() const {
  return lockf(descriptor_, F_TLOCK, 0) == 0 || (errno != EACCES && errno != EAGAIN);
}

GpuSampler::GpuSampler(uint32_t gpu, uint64_t interval_ns, timeline::Output& output,
                       WorkerPool& pool)
    : gpu_(cuda::describe_gpu(static_cast<CUdevice>(gpu))),
      interval_ns_(interval_ns),
      output_(output),
      pool_(pool),
      claim_(gpu_.device) {
  metrics_.emplace_back(cuda::chip_of_device(gpu_.device));
  output_.write(format::ChunkType::kLiveSetUp,
                encode(format::LiveSetUp{gpu, gpu_.sm, interval_ns, metrics_[0].stored(),
                                         device_facts(gpu_.device)}),
                {});
  if (claim_.try_to_take()) begin();
  thread_ = start_collector_thread([this] {
    try {
      keep_sampling();
    } catch (const std::exception& error) {
      tell_user(fmt::format("the live counters have stopped: {}", error.what()));
      output_.write({format::Loss::Kind::kPartUnavailable, "live counters", error.what()});
    }
    session_.reset();
  });
}

GpuSampler::~GpuSampler() {
  stop_.set_value();
  thread_.join();
}

void GpuSampler::begin() {
  while (metrics_.size() < kImageSlices) metrics_.push_back(metrics_[0].duplicate());
  session_.emplace(gpu_.device, gpu_.sm, metrics_[0], interval_ns_);
  // The first sample has no start, and is of no use.
  std::this_thread::sleep_for(std::chrono::nanoseconds(interval_ns_));
  if (!log_) log_.emplace(output_, gpu_.device, interval_ns_, now_ns());
}

void GpuSampler::keep_sampling() {
  const std::future<void> stop = stop_.get_future();
  const std::chrono::nanoseconds round(
      std::min(interval_ns_ * PmSession::kSamplesInImage / 4, kLongestRoundNs));
  for (auto next = std::chrono::steady_clock::now() + round;
       stop.wait_until(next) == std::future_status::timeout;) {
    next = std::chrono::steady_clock::now() + round;
    if (session_ && read_samples()) {
      session_->make_room();
      continue;
    }
    if (session_) session_->stop();
    session_.reset();
    if (claim_.try_to_take()) begin();
  }
  const uint64_t end_ns = now_ns();
  if (session_) {
    // So that the last kernel's sample is whole.
    std::this_thread::sleep_for(std::chrono::nanoseconds(interval_ns_));
    session_->stop();
    read_samples();
  }
  if (log_) log_->finish(end_ns);
}

bool GpuSampler::read_samples() {
  PmSession::Decoded decoded = session_->decode();
  std::vector<format::LiveSample>& samples = decoded.samples;
  pool_.run(kImageSlices, [&](size_t slice, unsigned) {
    for (size_t index = slice; index < samples.size(); index += kImageSlices) {
      metrics_[slice].evaluate(session_->image(), decoded.first_index + index, samples[index]);
    }
  });
  for (size_t index = 0; index < samples.size(); ++index) {
    log_->add(std::move(samples[index]), index == 0 && decoded.first_is_partial);
  }
  return !decoded.overflowed;
}

}  // namespace warpglass::collect
