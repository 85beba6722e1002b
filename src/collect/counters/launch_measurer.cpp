#include "collect/counters/launch_measurer.h"

#include <algorithm>
#include <utility>

#include "collect/counters/kernel_log.h"
#include "cuda/more_driver.h"
#include "cuda/stored_launch.h"

namespace warpglass::collect {
namespace {

constexpr int kWatchedLaunches = 16;  // each ends a batch of counters
constexpr std::chrono::seconds kLongestWaitForOtherContext{2};

CUresult launch_again(const DriverCall& call) {
  const std::optional<LaunchCall> kernel = call.kernel();
  return kernel ? cuda::start_launch(stored_launch(*kernel), kernel->function, call.stream())
                : cuda::more_driver().cuGraphLaunch(call.executable(), call.stream());
}

// Each executable graph is tried by itself.
std::string subject_of_trial(const DriverCall& call) {
  return call.kind == CallKind::kGraphLaunch ? fmt::to_string(fmt::ptr(call.executable()))
                                             : std::string(call.symbol());
}

}  // namespace

Meter::Call LaunchMeasurer::MeasuredLaunch::for_meter(bool is_described) const {
  return {work->kernels.size() + work->copies, is_graph, is_described,
          passes > 1 && why_once.empty()};
}

void LaunchMeasurer::expect_kernel_of_driver() { launches_to_watch_for_driver_ = kWatchedLaunches; }

void LaunchMeasurer::make_way_for(const Launch& launch) {
  core_.solo.check(launch);
  if (launch.work->sets_clusters && core_.settings.task == format::Task::kCounters) {
    throw Unmeasurable(
        "its graph launches a kernel in clusters, as cuBLAS does, and CUPTI would run that without "
        "them. `record --counters=live` and `--samples` measure such graphs");
  }
  // No trial could show that these graphs will end when their nodes run one at a time.
  if (launch.work->waits_for_signal)
    throw Unmeasurable("its graph waits for a value in memory or for a semaphore");
  if (launch.work->calls_host)
    throw Unmeasurable("its graph calls the host, which may wait for the thread that launches it");
  if (!launch.work->is_chain && launch.abilities.polls) {
    throw Unmeasurable(
        "its graph has branches and a kernel that polls memory, which may wait for another");
  }
  const cuda::ContextScope scope(launch.context);
  core_.solo.await_earlier_work(launch.context);
}

void LaunchMeasurer::before(const DriverCall& call, Clock::time_point start) {
  MeasuredContext& context = meters_.find(call.context());
  meters_.claim_sampler(context);
  const cuda::ContextScope scope(call.context());
  if (const auto kernel = call.kernel())
    guard_.note_kernel(kernel->function, std::string(call.symbol()));
  MeasuredLaunch launch{core_.solo.inspect(call), &context, start};
  guard_.note_abilities(launch.abilities);
  if (!launch.work->is_complete && core_.selector.peek(1) != 0)
    meters_.missed().add(SoloRuns::kHiddenKernels, "CUPTI cannot measure the kernels in them");
  std::string cause;
  try {
    if (core_.selector.peek(launch.symbols.size()) != 0) {
      prepare(launch, call);
      current_ = std::move(launch);
      return;
    }
  } catch (const Unmeasurable& error) {
    cause = error.what();
  }
  pass_over(launch, cause);
  SoloRuns::let_pass(call, launch);
}

// Throws Unmeasurable, with no text if the loss has been noted.
void LaunchMeasurer::prepare(MeasuredLaunch& launch, const DriverCall& call) {
  MeasuredContext& context = *launch.measured;
  launch.passes = meters_.passes(context);
  if (launch.passes == 0) throw Unmeasurable("");
  make_way_for(launch);
  core_.solo.begin_watch(launch);

  if (launch.passes > 1 || launch.abilities.polls) secure_memory(launch, call);
  if (launch.is_trial()) {
    // Only the log knows the size of shared memory, but it lets no other kernel run meanwhile.
    if (!launch.abilities.polls) meters_.log_without_measuring(context);
    return hold_back_output(launch, 1);
  }
  if (launch.abilities.polls) {
    throw Unmeasurable(fmt::format(
        "{} polls memory, so it may wait for others. A trial would show that, but could not be "
        "replayed, since {}. `record --counters=live` measures it",
        launch.is_graph ? "a kernel of its graph" : "it", launch.why_once));
  }
  if (!meters_.start(context, launch.for_meter(call.kernel().has_value()))) throw Unmeasurable("");
  hold_back_output(launch, launch.passes);
}

// Takes a snapshot for a trial, or says why the launch must run only once. A graph gets a trial
// only if it polls, and its passes come from CUPTI.
void LaunchMeasurer::secure_memory(MeasuredLaunch& launch, const DriverCall& call) {
  try {
    const auto tried = tried_.find(subject_of_trial(call));
    if (tried != tried_.end() && !tried->second.empty()) throw Unrestorable(tried->second);
    launch.hold = guard_.hold();
    for (MeasuredContext& context : meters_.contexts()) {
      const cuda::ContextScope scope(context.handle);
      if (&context == launch.measured) {
        cuda::check(cuda::driver().cuCtxSynchronize(), "wait for the earlier kernels");
      } else if (!cuda::finishes_within(context.handle, kLongestWaitForOtherContext)) {
        throw Unrestorable(
            "the work of another context, which may write to its memory, did not end");
      }
    }
    if (!launch.is_graph || launch.abilities.polls) {
      meters_.pause_all();  // saving takes a kernel of ours
      guard_.save(*launch.hold, call, launch, launch.measured->survey);
      Snapshot& snapshot = launch.hold->snapshot.value();
      // Its trial would tell, but could cost it the one pass that it can have for certain.
      if (snapshot.may_reach_others() && !launch.abilities.polls)
        throw Unrestorable(Snapshot::kShifted);
      if (snapshot.may_reach_others() || tried == tried_.end()) snapshot.watch_memory_of_others();
    }
    if (!launch.is_graph || launch.passes == 1) return;
    // CUPTI repeats each node by itself, and the trial the whole graph.
    if (launch.abilities.polls && launch.abilities.prints)
      throw Unrestorable("its graph both polls and prints");
    guard_.check_all_memory();
  } catch (const Error& error) {
    if (!launch.is_graph || !launch.is_trial()) launch.hold.reset();
    launch.why_once = error.what();
  }
}

// An empty cause means that nothing is lost, or that the loss has been noted.
void LaunchMeasurer::pass_over(const MeasuredLaunch& launch, const std::string& cause) {
  core_.solo.end_watch();
  for (const std::string& symbol : launch.symbols) {
    ++launch.measured->launches;
    if (core_.selector.take() && !cause.empty()) meters_.missed().add(symbol, cause);
  }
  meters_.pause_all();
}

void LaunchMeasurer::number(MeasuredContext& context, std::vector<KernelRun>& runs) {
  for (KernelRun& run : runs) {
    if (run.symbol.empty() || !core_.selector.matches(run.symbol)) continue;
    ++context.launches;
    if (core_.selector.take()) run.number = context.launches;
    meters_.slowdown().add_kernel_time(std::chrono::nanoseconds(run.duration_ns));
  }
}

void LaunchMeasurer::after(const DriverCall& call) {
  if (!current_) return;
  MeasuredContext& context = *current_->measured;
  const Clock::time_point start = current_->start;
  {
    const cuda::ContextScope scope(context.handle);
    const std::shared_ptr<void> tidier(nullptr, [this](void*) {
      let_output_go();
      core_.solo.end_watch();
      current_.reset();
    });
    try {
      current_->is_trial() ? after_trial(*current_, call) : after_measured(*current_, call);
    } catch (const Unmeasurable& error) {
      pass_over(*current_, error.what());
    }
  }
  if (context.turn) context.turn->note_use();
  meters_.tick();
  const std::string warning = meters_.slowdown().add_launch(start, Clock::now());
  if (!warning.empty() && core_.selector.peek(100) == 100) tell_user(warning);
}

void LaunchMeasurer::after_measured(MeasuredLaunch& launch, const DriverCall& call) {
  std::vector<KernelRun> runs;
  core_.solo.await_end(launch);
  if (launch.measured->logs_kernels) {
    runs = take_kernel_runs(call.correlation(), *launch.work, names_);
  } else if (call.has_succeeded()) {
    runs.push_back(describe_launch(call.kernel().value(), std::string(call.symbol())));
  }
  if (runs.empty() && call.has_succeeded())
    throw Unmeasurable("CUPTI did not report its launch. Another profiler may have taken it over");
  hand_to_meter(launch, std::move(runs));
}

void LaunchMeasurer::hand_to_meter(MeasuredLaunch& launch, std::vector<KernelRun> runs) {
  number(*launch.measured, runs);
  if (launch.passes > 1 && !launch.why_once.empty()) {
    const char* const remedy = launch.is_graph ? "" : ". `--replay application` gets the rest";
    meters_.in_one_pass().add(runs,
                              fmt::format("{}, so it was not replayed{}", launch.why_once, remedy));
  }
  if (launches_to_watch_for_driver_ > 0) {
    --launches_to_watch_for_driver_;
    runs.insert(runs.begin(), {.is_guess = true});
  }
  launch.measured->meter->after(std::move(runs));
}

void LaunchMeasurer::after_trial(MeasuredLaunch& launch, const DriverCall& call) {
  Snapshot& snapshot = launch.hold->snapshot.value();
  if (!call.has_succeeded()) return meters_.pause_all();
  try {
    core_.solo.await_end(launch);
  } catch (const Unmeasurable&) {
    launch.measured->unfreed.push_back(snapshot.abandon());
    throw;
  }
  std::vector<KernelRun> runs;
  if (!launch.abilities.polls) runs = take_kernel_runs(call.correlation(), *launch.work, names_);
  meters_.pause_all();
  std::string& obstacle = tried_[subject_of_trial(call)];
  try {
    snapshot.check_nothing_else_changed();
  } catch (const Error& error) {
    obstacle = error.what();
    throw Unmeasurable(fmt::format("{}, so it could not be replayed", obstacle));
  }
  if (!launch.is_graph && runs.size() != 1)
    runs = {describe_launch(call.kernel().value(), std::string(call.symbol()))};
  number(*launch.measured, runs);
  replay(launch, call, std::move(runs));
}

// Each restoring is followed by a whole run, whatever becomes of the meter, so that the program
// finds what one run leaves. A graph's `runs` are known only afterwards.
void LaunchMeasurer::replay(MeasuredLaunch& launch, const DriverCall& call,
                            std::vector<KernelRun> runs) {
  MeasuredContext& context = *launch.measured;
  for (uint32_t pass = 0; pass < (launch.is_graph ? 1 : launch.passes); ++pass) {
    std::optional<std::string> failure;
    try {
      launch.hold->snapshot.value().restore();
      try {
        if (!meters_.start(context, launch.for_meter(!launch.is_graph))) failure = "";
      } catch (const Error& error) {
        failure = error.what();
      }
      if (const CUresult result = launch_again(call); result != CUDA_SUCCESS) {
        failure = fmt::format("the driver refused to replay it (CUDA error {})",
                              static_cast<int>(result));
        meters_.pause_all();
        cuda::check(launch_again(call), "launch a kernel again");
      }
      cuda::check(cuda::driver().cuCtxSynchronize(), "run a kernel again");
    } catch (const Error& error) {
      tell_user(fmt::format("{}.\n  Do not trust the results of this run.", error.what()));
      failure = error.what();
    }
    if (const std::lock_guard lock(output_mutex_); output_) output_->add_run();
    if (failure && launch.is_graph) throw Unmeasurable(*failure);
    if (failure) {
      if (!failure->empty()) meters_.missed().add(runs, *failure);
      return meters_.pause_all();
    }
    std::vector<KernelRun> logged;
    if (context.logs_kernels) logged = take_kernel_runs(std::nullopt, *launch.work, names_);
    if (launch.is_graph) return hand_to_meter(launch, std::move(logged));
    if (!logged.empty()) runs[0].duration_ns = logged.back().duration_ns;
    context.meter->after(runs);
  }
}

void LaunchMeasurer::hold_back_output(const MeasuredLaunch& launch, uint32_t runs) {
  const std::lock_guard lock(output_mutex_);
  if (launch.hold && launch.abilities.prints) output_.emplace(runs);
}

void LaunchMeasurer::let_output_go() {
  const std::lock_guard lock(output_mutex_);
  output_.reset();
}

}  // namespace warpglass::collect
