#pragma once

#include <map>

#include <list>
#include <memory>
#include <utility>

#include "collect/counters/gpu_turn.h"
#include "collect/counters/meter.h"
#include "collect/counters/sampled_cubins.h"
#include "collect/memory/survey.h"

namespace warpglass::collect {

struct MeasuredContext {
  CUcontext handle = nullptr;
  uint32_t id = 0;
  cuda::Gpu gpu;
  uint32_t launches = 0;         // that matched the kernel filter
  std::unique_ptr<Meter> meter;  // null once it has failed
  std::unique_ptr<GpuTurn> turn;
  // For as long as sampling is enabled. The contexts of a GPU share it until one launches.
  std::shared_ptr<GpuTurn> sampler;
  bool has_claimed_sampler = false;
  std::chrono::steady_clock::time_point enabled_at;
  bool holds_gpu = false;
  MemorySurvey survey{CU_STREAM_LEGACY};
  std::vector<CUdeviceptr> unfreed;  // our own memory, until the context is idle
  bool ever_started = false;
  bool lacks_sampler = false;  // another context or process had it first
  bool logs_kernels = false;   // since the last start
};

// Records that nothing can be measured on a device, and tells the user.
void note_unmeasurable(format::Task task, Recording& recording, const std::string& device,
                       const std::string& cause);

// The meters of a process's contexts. It sees to it that one at a time holds a GPU's counters, and
// that a meter which fails is given up with a loss. One thread at a time may use it.
class ContextMeters {
 public:
  ContextMeters(const format::Settings& settings, Recording& recording, SampledCubins& cubins);

  MissedLaunches& missed() { return missed_; }
  MissedLaunches& in_one_pass() { return in_one_pass_; }
  SlowdownWatch& slowdown() { return slowdown_; }
  std::list<MeasuredContext>& contexts() { return contexts_; }

  // Adds the context if it is new.
  MeasuredContext& find(CUcontext handle);
  void remove(CUcontext handle);

  // Before any launch, measured or not.
  void claim_sampler(MeasuredContext& context);
  // How often a kernel must run; 0 if the meter has failed. Throws Unmeasurable.
  uint32_t passes(MeasuredContext& context);
  // Gives whether the meter now runs. Throws Unmeasurable.
  bool start(MeasuredContext& context, Meter::Call call);
  // Sets the hardware up before the program fills the caches, if the meter gains by that.
  void start_early(MeasuredContext& context);
  // Whether a meter has run for its first time since the last call.
  bool take_first_start() { return std::exchange(first_start_, false); }
  // Switches only the kernel log on, until the next pause.
  void log_without_measuring(MeasuredContext& context);
  void pause_all();
  void release_all();
  // Releases the GPUs that another process waits for, and lets the meters save.
  void tick();
  void close_all();

 private:
  // Runs `work` with the context current, if it has a meter.
  template <typename Work>
  void use(MeasuredContext& context, Work work);
  [[nodiscard]] std::shared_ptr<GpuTurn> find_sampler(CUdevice device) const;
  void give_up_sampler(MeasuredContext& context);
  void hand_over_sampler_if_idle(MeasuredContext& context);
  void release(MeasuredContext& context);
  void free_if_idle(MeasuredContext& context);

  const format::Settings& settings_;
  Recording& recording_;
  SampledCubins& cubins_;
  MissedLaunches missed_;
  MissedLaunches in_one_pass_;
  SlowdownWatch slowdown_;
  std::list<MeasuredContext> contexts_;
  std::vector<std::unique_ptr<Meter>> abandoned_;
  std::map<CUdevice, std::unique_ptr<GpuTurn>> sampling_turns_;
  uint32_t next_id_ = 1;
  bool any_running_ = false;
  bool first_start_ = false;
};

}  // namespace warpglass::collect
