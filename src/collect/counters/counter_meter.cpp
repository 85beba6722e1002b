#include "collect/counters/counter_meter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpglass::collect {
namespace {

constexpr size_t kBatchInOnePass = 256;  // ending one takes 50 ms
constexpr size_t kShortBatch = 8;
constexpr int kBatchesToChangeSize = 3;
constexpr size_t kBatchUnderApplicationReplay = 64;
constexpr size_t kFirstBatch = 32;
// Changing the mode costs about as much as this many launches lose in the slower one.
constexpr uint64_t kLaunchesToSwitchBack = 8;
// Each takes 0.1 to 1 MB of the image.
constexpr size_t kMostKernelsInGraph = 4096;

}  // namespace

CounterMeter::CounterMeter(Target target) : target_(std::move(target)) {}

void CounterMeter::open_session() {
  const Bytes so_far = earlier_ ? earlier_->next_batch() : Bytes();
  cuda::RangeSession::Options options = options_;
  ++options.capacity;  // for a kernel of the driver's that a launch may bring along
  options.earlier_passes = so_far;
  session_.emplace(target_.context, plan_->counted(), plan_->configuration().image, options);
}

void CounterMeter::make_plan() {
  const format::Settings& settings = target_.settings;
  use_plan(whole_plan_.emplace(cuda::MetricCatalog(cuda::chip_of_device(target_.gpu.device)),
                               settings.metrics));
  device_facts_ = device_facts(target_.gpu.device);
  for (const std::string& name : plan_->skipped()) {
    target_.recording.write(
        format::Loss{format::Loss::Kind::kMetricSkipped, name, plan_->chip() + " lacks it"});
  }
  const uint32_t passes = planned_passes();
  if (passes == 1) return;
  if (!settings.replay_folder.empty()) {
    options_ = {.replay = CUPTI_ApplicationReplay,
                .capacity = kBatchUnderApplicationReplay,
                .first_pass = std::min(settings.replay_pass, passes - 1)};
    earlier_.emplace(settings, target_.id);
    if (settings.replay_pass + 1 < passes) earlier_->ask_for_next_run();
  } else if (target_.id == 1 && settings.metrics.full.empty()) {
    tell_user(fmt::format("these metrics take {} passes, so each kernel is replayed.", passes));
  }
}

const cuda::MetricPlan& CounterMeter::one_pass_plan() {
  if (!one_pass_plan_) {
    one_pass_plan_.emplace(cuda::MetricCatalog(plan_->chip()), target_.settings.metrics,
                           cuda::MetricPlan::Passes::kOne);
  }
  return *one_pass_plan_;
}

void CounterMeter::use_plan(const cuda::MetricPlan& plan) {
  release();
  plan_ = &plan;
  options_ = {.replay = CUPTI_UserReplay, .capacity = planned_passes() == 1 ? kBatchInOnePass : 1};
}

// CUPTI counts a graph's kernels only in its mode for kernel replay. That is much slower, but
// replays nothing if one pass is enough.
void CounterMeter::make_room_for_graph(size_t kernels) {
  if (earlier_) {
    throw Unmeasurable("application replay cannot measure graphs. Use --replay kernel");
  }
  if (kernels > kMostKernelsInGraph) {
    throw Unmeasurable(fmt::format("its graph has over {} kernels", kMostKernelsInGraph));
  }
  if (options_.replay == CUPTI_KernelReplay && kernels <= options_.capacity) return;
  release();
  options_ = {.replay = CUPTI_KernelReplay,
              .capacity = std::max<size_t>(kernels, planned_passes() == 1 ? kFirstBatch : 1)};
}

// Each batch costs as much as its capacity. So that is small while batches are cut short, as they
// are by each trial and by each launch that the filters leave out.
void CounterMeter::fit_capacity() {
  if (options_.replay != CUPTI_UserReplay || planned_passes() > 1 ||
      ill_fitting_batches_ < kBatchesToChangeSize)
    return;
  ill_fitting_batches_ = 0;
  session_.reset();
  options_.capacity = options_.capacity == kShortBatch ? kBatchInOnePass : kShortBatch;
}

void CounterMeter::before(Call call) {
  const cuda::MetricPlan& wanted =
      passes() == 1 || call.may_repeat ? *whole_plan_ : one_pass_plan();
  since_graph_ = call.is_graph ? 0 : since_graph_ + 1;
  // In the mode for graphs, CUPTI would repeat a launch itself, and restore all memory.
  const bool leaves_graph_mode = options_.replay == CUPTI_KernelReplay &&
                                 since_graph_ > (planned_passes() == 1 ? kLaunchesToSwitchBack : 0);
  if (&wanted != plan_ || leaves_graph_mode) use_plan(wanted);
  if (call.is_graph) make_room_for_graph(call.kernels);
  if (batch_.size() + call.kernels > options_.capacity) end_batch();
  if (!running_) fit_capacity();
  if (!session_) open_session();
  if (running_) return;
  session_->start();
  running_ = true;
}

void CounterMeter::after(std::vector<KernelRun> runs) {
  if (options_.replay == CUPTI_UserReplay && ++passes_done_ < planned_passes()) {
    running_ = false;
    return session_->stop();
  }
  passes_done_ = 0;
  if (batch_.empty()) batch_start_ = std::chrono::steady_clock::now();
  launches_ += runs.size();
  // Only the number of ranges can confirm a guess, so no later launch may add to that.
  const bool has_guess = std::ranges::any_of(runs, &KernelRun::is_guess);
  std::move(runs.begin(), runs.end(), std::back_inserter(batch_));
  if (has_guess || is_batch_due()) end_batch();
}

// A process that is killed loses its batch, so the first is small, and none is kept for long.
bool CounterMeter::is_batch_due() const {
  if (earlier_) return false;  // each run must cut the batches alike
  return planned_passes() > 1 || launches_ == kFirstBatch ||
         std::chrono::steady_clock::now() - batch_start_ > std::chrono::seconds(1);
}

void CounterMeter::tick() {
  if (!batch_.empty() && is_batch_due()) end_batch();
}

void CounterMeter::pause() { end_batch(); }

void CounterMeter::release() {
  end_batch();
  session_.reset();
}

bool CounterMeter::stays_running() {
  // In the mode for graphs, CUPTI refuses to switch the kernel log on again.
  return passes() == 1 && options_.replay != CUPTI_KernelReplay;
}

uint32_t CounterMeter::passes() {
  if (plan_ == nullptr) make_plan();
  return earlier_ ? 1 : whole_plan_->configuration().passes;
}

void CounterMeter::end_batch() {
  if (std::exchange(passes_done_, 0) != 0) {  // the launch was not repeated to the end
    if (std::exchange(running_, false)) session_->stop();
    session_.reset();
  }
  if (!std::exchange(running_, false)) return;
  std::vector<KernelRun> runs = std::exchange(batch_, {});
  const bool fits = (runs.size() < kShortBatch) == (options_.capacity == kShortBatch);
  ill_fitting_batches_ = fits ? 0 : ill_fitting_batches_ + 1;
  try {
    session_->stop();
    // Ranges have no names, so only their order ties them to kernels.
    const size_t ranges = session_->decode();
    if (ranges < runs.size())
      std::erase_if(runs, [](const KernelRun& run) { return run.is_guess; });
    if (earlier_ && earlier_->has_twin()) {
      fail("processes with one command cannot be told apart between runs. Use --replay kernel");
    }
    if (earlier_ && !earlier_->agree_with(runs)) {
      fail(
          "the launches differ from run to run, or processes took turns at the GPU. Use --replay "
          "kernel");
    }
    if (ranges != runs.size())
      fail("CUPTI gave {} sets of counters for {} kernels", ranges, runs.size());
    if (earlier_ && options_.first_pass + 1 < planned_passes()) {
      earlier_->keep(session_->image(), runs);
    } else {
      save(runs);
    }
    // Under application replay, a session that is started again would go on to the next pass.
    if (!earlier_) return session_->clear();
  } catch (const Error& error) {
    target_.missed.add(runs, error.what());
  }
  session_.reset();
}

void CounterMeter::save(const std::vector<KernelRun>& runs) {
  format::Counters counters{target_.id, planned_passes()};
  for (size_t range = 0; range < runs.size(); ++range) {
    const KernelRun& run = runs[range];
    if (run.number == 0) continue;
    Facts all = plan_->evaluate(session_->image(), range);
    if (const auto time = all.find("gpu__time_duration.sum");
        run.duration_ns == 0 && time != all.end() && time->second > 0) {
      target_.slowdown.add_kernel_time(std::chrono::nanoseconds(std::llround(time->second)));
    }
    all.merge(launch_facts(run, device_facts_));
    const bool is_first = counters.launches.empty();
    counters.launches.push_back({run.number, run.symbol, run.grid, run.block});
    for (const auto& [name, value] : all) {
      if (is_first) counters.names.push_back(name);
      counters.launches.back().values.push_back(value);
    }
  }
  if (!counters.launches.empty()) target_.recording.write(counters);
}

}  // namespace warpglass::collect
