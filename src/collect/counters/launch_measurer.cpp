#include "collect/counters/launch_measurer.h"

#include <algorithm>
#include <utility>

#include "collect/core/call_parameters.h"
#include "collect/core/measured_calls.h"
#include "collect/counters/kernel_log.h"

namespace warpglass::collect {
namespace {

constexpr int kWatchedLaunches = 16;  // each ends a batch of counters
constexpr std::chrono::seconds kLongestWaitForOtherContext{2};

std::string cause_of_fault(CUresult result) {
  return fmt::format("the kernel failed (CUDA error {})", static_cast<int>(result));
}

}  // namespace

void LaunchMeasurer::expect_kernel_of_driver() { launches_to_watch_for_driver_ = kWatchedLaunches; }

std::string LaunchMeasurer::obstacle_to(const GraphKernels& kernels, MeasuredContext& context,
                                        bool is_beside_capture) {
  if (is_beside_capture) {
    return "another stream was being captured into a graph, which waiting would end";
  }
  if (!kernels.complete) return "its graph has conditional nodes, or cannot be looked into";
  if (kernels.symbols.size() > 1 && std::ranges::any_of(kernels.symbols, [&](auto& name) {
        return with_.selector.excludes(name);
      })) {
    return "its graph also has a kernel that --exclude leaves out";
  }
  if (std::string cause = waiting_.obstacle_to(kernels.symbols); !cause.empty()) return cause;
  if (kernels.waits_for_signal) return "its graph waits for a value in memory or for a semaphore";
  if (!kernels.is_chain && abilities_of(kernels, with_.kernels).polls) {
    return "its graph has branches and a kernel that polls memory, which may wait for another";
  }
  const cuda::ContextScope scope(context.handle);
  return context.earlier_work.ends_in_time(context.handle) ? "" : EarlierWork::kObstacle;
}

void LaunchMeasurer::before(const Request& request) {
  const GraphKernels& kernels = request.kernels;
  Launch launch{.context = &with_.meters.find(request.call.context),
                .start = request.start,
                .is_graph = request.is_graph};
  with_.meters.claim_sampler(*launch.context);
  with_.selector.note_launch_call();
  const cuda::ContextScope scope(request.call.context);
  if (const auto call = launch_of(request.id, request.call)) {
    with_.guard.note_kernel(*call, kernels.symbols.at(0));
  }
  launch.abilities = abilities_of(kernels, with_.kernels);
  with_.guard.note_abilities(launch.abilities);
  if (streams_.size() < 2) streams_.insert(stream_of_launch(request.id, request.call));
  for (const std::string& symbol : kernels.symbols) {
    if (with_.selector.matches(symbol)) {
      launch.symbols.push_back(symbol);
    } else if (with_.selector.excludes(symbol)) {
      launch.abilities.may_wait = true;
    }
  }
  if (!kernels.complete && with_.selector.peek(1) != 0) {
    with_.meters.missed().add("conditional graph nodes",
                              "CUPTI cannot measure the kernels in them");
  }
  if (with_.selector.peek(launch.symbols.size()) == 0) {
    launch.is_selected = false;
    pass_over(launch, "");
    if (can_try_ahead(launch, request)) current_ = std::move(launch);
    return;
  }
  try {
    prepare(launch, request);
    current_ = std::move(launch);
  } catch (const Unmeasurable& error) {
    pass_over(launch, error.what());
  }
}

bool LaunchMeasurer::is_untried(const Launch& launch) const {
  return std::ranges::any_of(launch.abilities.polling,
                             [&](const std::string& symbol) { return !trials_.contains(symbol); });
}

// A launch that is skipped anyway can serve as the trial, so that no selected one is lost to it.
bool LaunchMeasurer::can_try_ahead(const Launch& launch, const Request& request) {
  return !launch.symbols.empty() && !request.is_beside_capture && is_untried(launch) &&
         with_.selector.may_select_more() &&
         waiting_.obstacle_to(request.kernels.symbols).empty() &&
         tried_ahead_.insert(launch.abilities.polling.front()).second;
}

void LaunchMeasurer::after_unselected(const Launch& launch, const CUpti_CallbackData& call) {
  CUcontext context = launch.context->handle;
  const cuda::ContextScope scope(context);
  if (result_of(call) == CUDA_SUCCESS &&
      launch.context->earlier_work.latest_ends_in_time(context)) {
    note_trial(launch, Trial::kEnded);
  }
}

// Throws Unmeasurable, with no text if the loss has been noted.
void LaunchMeasurer::prepare(Launch& launch, const Request& request) {
  const GraphKernels& kernels = request.kernels;
  MeasuredContext& context = *launch.context;
  launch.passes = with_.meters.passes(context);
  if (launch.passes == 0) throw Unmeasurable("");
  const std::string obstacle = obstacle_to(kernels, context, request.is_beside_capture);
  if (!obstacle.empty()) throw Unmeasurable(obstacle);
  long_launch_.begin(launch.symbols);

  if (launch.passes > 1 || (!launch.is_graph && needs_trial(launch)))
    secure_memory(launch, request);
  // A trial that cannot be replayed loses its launch, so each kernel gets only one of those.
  launch.is_trial = (launch.hold && launch.hold->snapshot) || is_untried(launch);
  if (launch.is_trial) {
    with_.meters.pause_all();
    if (cuda::driver().cuCtxSynchronize() != CUDA_SUCCESS)
      throw Unmeasurable("an earlier kernel failed");
    // Only the log knows the size of shared memory, but it lets no other kernel run meanwhile.
    if (launch.abilities.polling.empty()) with_.meters.log_without_measuring(context);
    return hold_back_output(launch, 1);
  }
  const Meter::Call call{kernels.symbols.size() + kernels.copies, launch.is_graph,
                         kernel_of_launch(request.id, request.call).has_value(),
                         launch.hold != nullptr};
  if (!with_.meters.start(context, call)) throw Unmeasurable("");
  hold_back_output(launch, launch.passes);
}

// A kernel that has ended alone once can still wait in a later launch, unless there is nobody to
// wait for: no other stream, and no memory that the host can write.
bool LaunchMeasurer::needs_trial(const Launch& launch) const {
  const bool has_one_stream = streams_.size() == 1 && !streams_.contains(CU_STREAM_PER_THREAD);
  return std::ranges::any_of(launch.abilities.polling, [&](const std::string& symbol) {
    const auto known = trials_.find(symbol);
    const Trial trial = known != trials_.end() ? known->second : Trial::kNone;
    return trial == Trial::kNone || trial == Trial::kEnded ||
           (trial == Trial::kEndedInPrivate && !has_one_stream);
  });
}

// Sets either the launch's hold, or why it has none.
void LaunchMeasurer::secure_memory(Launch& launch, const Request& request) {
  const std::string& symbol = request.kernels.symbols.at(0);
  const std::optional<LaunchCall> call = launch_of(request.id, request.call);
  try {
    if (!launch.is_graph && !call) throw Unrestorable("its call does not show its arguments");
    if (call && unrestorable_.contains(symbol)) throw Unrestorable(unrestorable_.at(symbol));
    launch.hold = with_.guard.hold();
    for (MeasuredContext& context : with_.meters.contexts()) {
      const cuda::ContextScope scope(context.handle);
      if (&context == launch.context) {
        cuda::check(cuda::driver().cuCtxSynchronize(), "wait for the earlier kernels");
      } else if (!cuda::finishes_within(context.handle, kLongestWaitForOtherContext)) {
        throw Unrestorable(
            "the work of another context, which may write to its memory, did not end");
      }
    }
    if (!call) return with_.guard.check_all_memory();
    with_.meters.pause_all();  // saving takes a kernel of ours
    with_.guard.save(*launch.hold, *call, symbol, launch.abilities, launch.context->survey,
                     request.call.functionParams);
  } catch (const Error& error) {
    launch.hold.reset();
    launch.why_once = error.what();
    const auto* const refusal = dynamic_cast<const Unrestorable*>(&error);
    if (launch.abilities.polls && refusal != nullptr && refusal->is_within_others_reach) {
      throw Unmeasurable(fmt::format(
          "it polls memory, and {}. So it may wait for others, and cannot run alone. `record "
          "--counters=live` measures it",
          error.what()));
    }
  }
}

// An empty cause means that nothing is lost, or that the loss has been noted.
void LaunchMeasurer::pass_over(const Launch& launch, const std::string& cause) {
  long_launch_.end();
  for (const std::string& symbol : launch.symbols) {
    ++launch.context->launches;
    if (with_.selector.take() && !cause.empty()) with_.meters.missed().add(symbol, cause);
  }
  with_.meters.pause_all();
  if (launch.abilities.may_wait) launch.context->earlier_work.note_may_wait();
}

void LaunchMeasurer::number(MeasuredContext& context, std::vector<KernelRun>& runs) {
  for (KernelRun& run : runs) {
    if (run.symbol.empty() || !with_.selector.matches(run.symbol)) continue;
    ++context.launches;
    if (with_.selector.take()) run.number = context.launches;
    with_.meters.slowdown().add_kernel_time(std::chrono::nanoseconds(run.duration_ns));
  }
}

void LaunchMeasurer::after(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (!current_) return;
  if (!current_->is_selected) return after_unselected(*std::exchange(current_, {}), call);
  MeasuredContext& context = *current_->context;
  const Clock::time_point start = current_->start;
  {
    const cuda::ContextScope scope(context.handle);
    const std::shared_ptr<void> tidier(nullptr, [this](void*) {
      let_output_go();
      long_launch_.end();
      current_.reset();
    });
    if (current_->is_trial) {
      after_trial(*current_, id, call);
    } else {
      after_measured(*current_, id, call);
    }
  }
  if (context.turn) context.turn->note_use();
  with_.meters.tick();
  const std::string warning = with_.meters.slowdown().add_launch(start, Clock::now());
  if (!warning.empty() && with_.selector.peek(100) == 100) tell_user(warning);
}

void LaunchMeasurer::after_measured(Launch& launch, CUpti_CallbackId id,
                                    const CUpti_CallbackData& call) {
  MeasuredContext& context = *launch.context;
  const CUresult ended = cuda::driver().cuCtxSynchronize();
  std::vector<KernelRun> runs;
  if (context.logs_kernels) {
    runs = take_kernel_runs(call.correlationId, with_.names);
  } else if (result_of(call) == CUDA_SUCCESS) {
    runs.push_back(kernel_of_launch(id, call).value());
  }
  if (ended != CUDA_SUCCESS) return pass_over(launch, cause_of_fault(ended));
  if (runs.empty() && result_of(call) == CUDA_SUCCESS) {
    return pass_over(launch,
                     "CUPTI did not report its launch. Another profiler may have taken it over");
  }
  number(context, runs);
  if (launch.passes > 1 && !launch.hold) {
    const char* const remedy = launch.is_graph ? "" : ". `--replay application` gets the rest";
    with_.meters.in_one_pass().add(
        runs, fmt::format("{}, so it was not replayed{}", launch.why_once, remedy));
  }
  if (launches_to_watch_for_driver_ > 0) {
    --launches_to_watch_for_driver_;
    runs.insert(runs.begin(), {.is_guess = true});
  }
  context.meter->after(std::move(runs));
}

void LaunchMeasurer::note_trial(const Launch& launch, Trial outcome) {
  for (const std::string& symbol : launch.abilities.polling) trials_[symbol] = outcome;
}

void LaunchMeasurer::after_trial(Launch& launch, CUpti_CallbackId id,
                                 const CUpti_CallbackData& call) {
  MeasuredContext& context = *launch.context;
  Snapshot* const snapshot =
      launch.hold && launch.hold->snapshot ? &*launch.hold->snapshot : nullptr;
  if (result_of(call) != CUDA_SUCCESS) return with_.meters.pause_all();
  if (!launch.abilities.polling.empty() &&
      !context.earlier_work.latest_ends_in_time(context.handle)) {
    if (snapshot != nullptr) context.unfreed.push_back(snapshot->abandon());
    return pass_over(launch,
                     waiting_.add(launch.abilities.polling, launch.abilities.why_it_may_wait));
  }
  if (const CUresult ended = cuda::driver().cuCtxSynchronize(); ended != CUDA_SUCCESS) {
    return pass_over(launch, cause_of_fault(ended));
  }
  if (snapshot == nullptr) {
    note_trial(launch, launch.is_graph ? Trial::kEnded : Trial::kEndedUnrestorable);
    std::string cause =
        fmt::format("{} {}, so one launch ran unmeasured to see that it does not wait for others",
                    launch.is_graph && launch.abilities.polls ? "a kernel of its graph" : "it",
                    launch.abilities.why_it_may_wait);
    if (!launch.is_graph) cause += ". That could not be replayed, since " + launch.why_once;
    return pass_over(launch, cause);
  }
  std::vector<KernelRun> runs;
  if (!launch.abilities.polls) runs = take_kernel_runs(call.correlationId, with_.names);
  with_.meters.pause_all();
  const KernelRun run = runs.size() == 1 ? runs[0] : kernel_of_launch(id, call).value();
  try {
    snapshot->check_nothing_else_changed();
  } catch (const Error& error) {
    note_trial(launch, Trial::kEndedUnrestorable);
    unrestorable_[run.symbol] = error.what();
    return pass_over(launch, fmt::format("{}, so it could not be replayed", error.what()));
  }
  note_trial(launch, snapshot->has_managed_memory() ? Trial::kEnded : Trial::kEndedInPrivate);
  replay(launch, launch_of(id, call).value(), run);
}

// Each restoring is followed by a whole run, whatever becomes of the meter, so that the program
// finds what one run leaves.
void LaunchMeasurer::replay(Launch& launch, const LaunchCall& call, KernelRun run) {
  MeasuredContext& context = *launch.context;
  std::vector<KernelRun> runs{std::move(run)};
  number(context, runs);
  for (uint32_t pass = 0; pass < launch.passes; ++pass) {
    std::optional<std::string> failure;
    try {
      launch.hold->snapshot.value().restore();
      try {
        if (!with_.meters.start(context, {.is_described = true, .may_repeat = launch.passes > 1}))
          failure = "";
      } catch (const Error& error) {
        failure = error.what();
      }
      if (const CUresult result = launch_like(call, call.function); result != CUDA_SUCCESS) {
        failure = fmt::format("the driver refused to replay it (CUDA error {})",
                              static_cast<int>(result));
        with_.meters.pause_all();
        cuda::check(launch_like(call, call.function), "launch a kernel again");
      }
      cuda::check(cuda::driver().cuCtxSynchronize(), "run a kernel again");
    } catch (const Error& error) {
      tell_user(fmt::format("{}.\n  Do not trust the results of this run.", error.what()));
      failure = error.what();
    }
    if (const std::lock_guard lock(output_mutex_); output_) output_->add_run();
    if (failure) {
      if (!failure->empty()) with_.meters.missed().add(runs, *failure);
      return with_.meters.pause_all();
    }
    if (context.logs_kernels) {
      for (const KernelRun& logged : take_kernel_runs(std::nullopt, with_.names)) {
        runs[0].duration_ns = logged.duration_ns;
      }
    }
    context.meter->after(runs);
  }
}

void LaunchMeasurer::hold_back_output(const Launch& launch, uint32_t runs) {
  const std::lock_guard lock(output_mutex_);
  if (launch.hold && launch.abilities.prints) output_.emplace(runs);
}

void LaunchMeasurer::let_output_go() {
  const std::lock_guard lock(output_mutex_);
  output_.reset();
}

}  // namespace warpglass::collect
