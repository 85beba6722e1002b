#pragma once

#include <future>
#include <optional>
#include <thread>

#include "collect/core/worker_pool.h"
#include "collect/live/pm_session.h"
#include "collect/live/sample_log.h"
#include "cuda/driver.h"

namespace warpglass::collect {

// Samples one GPU while it lives. A GPU has one sampler, so of the processes that share it the
// first takes it and the others wait for their turn; its samples serve them all.
class GpuSampler {
 public:
  // If the sampler is free, it runs when this returns. Throws Error if it cannot.
  GpuSampler(uint32_t gpu, uint64_t interval_ns, timeline::Output& output, WorkerPool& pool);
  GpuSampler(const GpuSampler&) = delete;
  GpuSampler& operator=(const GpuSampler&) = delete;
  // Writes the last samples.
  ~GpuSampler();

 private:
  // A lock that ends with its process, and that a forked child does not inherit.
  class Claim {
   public:
    explicit Claim(CUdevice device);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();
    [[nodiscard]] bool try_to_take() const;

   private:
    int descriptor_;
  };

  void begin();
  void keep_sampling();
  // Gives whether the session can go on.
  bool read_samples();

  cuda::Gpu gpu_;
  uint64_t interval_ns_;
  timeline::Output& output_;
  WorkerPool& pool_;
  Claim claim_;
  std::vector<LiveMetrics> metrics_;  // one for each slice of an image
  std::optional<PmSession> session_;
  std::optional<SampleLog> log_;
  std::promise<void> stop_;
  std::thread thread_;
};

}  // namespace warpglass::collect
