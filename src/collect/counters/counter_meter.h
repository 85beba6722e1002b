#pragma once

#include <chrono>
#include <optional>

#include "collect/counters/earlier_passes.h"
#include "collect/counters/meter.h"
#include "cuda/metric_plan.h"
#include "cuda/range_session.h"

namespace warpglass::collect {

// Reads hardware counters for each kernel. Launches are gathered in batches, each of which fills
// one counter image, so memory stays flat.
class CounterMeter : public Meter {
 public:
  explicit CounterMeter(Target target);

  void before(Call call) override;
  void after(std::vector<KernelRun> runs) override;
  void tick() override;
  void pause() override;
  void release() override;
  bool stays_running() override;
  uint32_t passes() override;

 private:
  [[nodiscard]] uint32_t planned_passes() const { return plan_->configuration().passes; }
  [[nodiscard]] bool is_batch_due() const;
  void make_plan();
  const cuda::MetricPlan& one_pass_plan();
  void use_plan(const cuda::MetricPlan& plan);
  void make_room_for_graph(size_t kernels);
  void fit_capacity();
  void open_session();
  void end_batch();
  void save(const std::vector<KernelRun>& runs);

  Target target_;
  std::optional<cuda::MetricPlan> whole_plan_;
  std::optional<cuda::MetricPlan> one_pass_plan_;  // for launches that must not be repeated
  const cuda::MetricPlan* plan_ = nullptr;         // the one in use
  Facts device_facts_;
  cuda::RangeSession::Options options_;
  std::optional<EarlierPasses> earlier_;  // only under application replay
  std::optional<cuda::RangeSession> session_;
  bool running_ = false;
  uint32_t passes_done_ = 0;  // of a launch that is being repeated
  std::vector<KernelRun> batch_;
  int ill_fitting_batches_ = 0;  // in a row
  uint64_t launches_ = 0;
  uint64_t since_graph_ = 0;  // launches
  std::chrono::steady_clock::time_point batch_start_;
};

}  // namespace warpglass::collect
