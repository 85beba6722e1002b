#include "collect/probes/probes_mode.h"

#include <cupti.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/error.h"
#include "collect/core/call_parameters.h"
#include "collect/probes/attachment.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::milliseconds kProbeSaveInterval{500};
constexpr uint32_t kRecordSlotsForEachSm = 1 << 16;
// The sizes of a graph's launches are not known.
constexpr LaunchSize kSizeInGraph{1 << 16, 1 << 18};

enum class HeldGates : uint8_t { kNone, kShared, kAlone };
thread_local HeldGates held_gates = HeldGates::kNone;

LaunchSize size_of_launch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const std::optional<KernelRun> run = kernel_of_launch(id, call);
  if (!run) return kSizeInGraph;
  const uint64_t blocks = uint64_t{run->grid[0]} * run->grid[1] * run->grid[2];
  return {blocks, blocks * ((uint64_t{run->block[0]} * run->block[1] * run->block[2] + 31) / 32)};
}

// It is the first parameter of all but the calls that take a configuration.
CUfunction handle_of_launch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const bool has_configuration = id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
                                 id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz;
  return has_configuration ? static_cast<const cuLaunchKernelEx_params*>(call.functionParams)->f
                           : *static_cast<const CUfunction*>(call.functionParams);
}

}  // namespace

ProbesMode::ProbesMode(format::Settings settings)
    : settings_(std::move(settings)),
      recording_(settings_.profile, settings_.selection, settings_.task),
      commands_(settings_.profile),
      rewriter_(settings_),
      modules_(rewriter_, recording_),
      chooser_(settings_, recording_),
      kernels_(rewriter_, modules_, recording_) {
  if (const auto attached = commands_.poll()) request_attachment(*attached);
}

std::vector<CUpti_CallbackId> ProbesMode::watched_calls(const cuda::Cupti& cupti) {
  std::vector<CUpti_CallbackId> calls(ModuleLoads::watched_calls().begin(),
                                      ModuleLoads::watched_calls().end());
  for (const auto& [call, kind] : measured_calls()) calls.push_back(call);
  const std::vector<std::string> names = cupti.call_names(CUPTI_CB_DOMAIN_DRIVER_API);
  for (CUpti_CallbackId id = 1; id < names.size(); ++id) {
    if (makes_stream_wait(names[id])) calls.push_back(id);
  }
  return calls;
}

void ProbesMode::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const auto found = measured_calls().find(id);
  if (found == measured_calls().end()) {
    if (!makes_stream_wait(call.functionName)) return modules_.on_call(id, call);
    has_new_wait_ = true;
    return;
  }
  const CallKind kind = found->second;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (kind == CallKind::kKernelLaunch || kind == CallKind::kGraphLaunch) {
      before_launch(id, call, kind == CallKind::kGraphLaunch);
    } else if (kind == CallKind::kCaptureStart) {
      std::shared_lock no_flight(gates_, std::defer_lock);
      if (lock_unless_stopped(no_flight, recording_)) ++captures_;
    }
    return;
  }
  const HeldGates held = std::exchange(held_gates, HeldGates::kNone);
  if (held == HeldGates::kShared) return gates_.unlock_shared();
  if (held == HeldGates::kNone) return after_other_call(kind, call);
  const std::lock_guard alone(gates_, std::adopt_lock);
  after_launch(call);
}

void ProbesMode::after_other_call(CallKind kind, const CUpti_CallbackData& call) {
  const CUresult result = result_of(call);
  const bool capture_is_over = kind == CallKind::kCaptureStart
                                   ? result != CUDA_SUCCESS
                                   : kind == CallKind::kCaptureEnd && ends_capture(result);
  if (capture_is_over && captures_ > 0) --captures_;
  if (result != CUDA_SUCCESS) return;
  if ((kind == CallKind::kProfilerStart || kind == CallKind::kProfilerStop) &&
      !settings_.selection.from_start) {
    request_attachment(kind == CallKind::kProfilerStart);
  }
  if (kind != CallKind::kGraphMade && kind != CallKind::kGraphUpdate && kind != CallKind::kGraphEnd)
    return;
  const GraphHandles handles = graph_of_call(kind, call);
  const std::lock_guard lock(mutex_);
  graphs_.erase(handles.executable);
  if (kind != CallKind::kGraphEnd) graphs_[handles.executable] = kernels_of_graph(handles.graph);
}

bool ProbesMode::choose(ProbedLaunch& launch, CUpti_CallbackId id, const CUpti_CallbackData& call,
                        bool is_graph) {
  const std::lock_guard lock(mutex_);
  launch.context = &contexts_[call.context];
  if (finished_ || recording_.is_full()) return false;
  const GraphKernels single{{!is_graph && call.symbolName != nullptr ? call.symbolName : ""}};
  const GraphKernels& kernels =
      is_graph ? graphs_[graph_of_call(CallKind::kGraphLaunch, call).executable] : single;
  launch.size = size_of_launch(id, call);
  launch.abilities = abilities_of(kernels, rewriter_.kernels());
  std::string obstacle = waiting_.obstacle_to(kernels.symbols);
  if (!kernels.complete) obstacle = "its graph has conditional nodes, or cannot be looked into";
  for (const std::string& symbol : kernels.symbols) {
    if (chooser_.matches(symbol)) {
      launch.symbols.push_back(symbol);
    } else if (chooser_.is_excluded(symbol)) {
      obstacle = "its graph also has a kernel that --exclude leaves out";
      launch.abilities.may_wait = true;
    }
  }
  if (!chooser_.choose(launch.symbols, launch.size)) return false;
  launch.number = chooser_.latest_launch();
  if (obstacle.empty()) return true;
  for (const std::string& symbol : launch.symbols) chooser_.note_lost(symbol, obstacle);
  return false;
}

void ProbesMode::before_launch(CUpti_CallbackId id, const CUpti_CallbackData& call, bool is_graph) {
  ProbedLaunch launch{.stream = stream_of_launch(id, call)};
  if (call.context == nullptr || (captures_ > 0 && is_being_captured(launch.stream))) return;
  if (choose(launch, id, call, is_graph)) {
    std::unique_lock alone(gates_, std::defer_lock);
    if (!lock_unless_stopped(alone, recording_)) return;
    const cuda::ContextScope scope(call.context);
    find_runs(launch, is_graph ? nullptr : handle_of_launch(id, call), call.context);
    try {
      if (!launch.runs.empty()) {
        attach(launch, call.context);
        probed_launch_ = std::move(launch);
        held_gates = HeldGates::kAlone;
        alone.release();
        return;
      }
    } catch (const Error& error) {
      long_launch_.end();
      note_lost(launch, error.what());
    }
  }
  std::shared_lock shared(gates_, std::defer_lock);
  if (!lock_unless_stopped(shared, recording_)) return;
  if (launch.abilities.may_wait) launch.context->got_work_that_may_wait = true;
  shared.release();
  held_gates = HeldGates::kShared;
}

// Kernels that share functions share those functions' slot, so it can serve only one of them.
void ProbesMode::find_runs(ProbedLaunch& launch, CUfunction handle, CUcontext context) {
  const std::lock_guard lock(mutex_);
  for (const std::string& symbol : launch.symbols) {
    if (std::ranges::count(launch.probed, symbol) > 0) continue;
    try {
      ProbedRun run = kernels_.find(symbol, handle, context);
      for (const ProbedRun& other : launch.runs) {
        if (other.slots.back() != run.slots.back()) continue;
        fail(
            "an earlier kernel of its graph calls the same separately compiled functions. Choose "
            "it alone, with --kernel");
      }
      run.size = launch.size;
      launch.runs.push_back(std::move(run));
      launch.probed.push_back(symbol);
    } catch (const Error& error) {
      chooser_.note_lost(symbol, error.what());
    }
  }
}

void ProbesMode::attach(ProbedLaunch& launch, CUcontext context) {
  if (captures_ > 0)
    fail("another stream was being captured into a graph, which waiting would end");
  // A kernel that is still running would find its gate open half way.
  long_launch_.begin(launch.symbols);
  EarlierWork& earlier_work = launch.context->earlier_work;
  if (has_new_wait_.exchange(false)) {
    const std::lock_guard lock(mutex_);
    for (auto& [handle, each] : contexts_) each.got_work_that_may_wait = true;
  }
  if (launch.context->got_work_that_may_wait.exchange(false)) earlier_work.note_may_wait();
  if (!earlier_work.ends_in_time(context)) throw Error(EarlierWork::kObstacle);
  cuda::check(cuda::driver().cuCtxSynchronize(), "wait for the earlier kernels");
  std::optional<ProbeBuffer>& buffer = launch.context->buffer;
  if (!buffer) {
    CUdevice device = 0;
    cuda::check(cuda::driver().cuCtxGetDevice(&device), "find the context's GPU");
    const size_t slots = settings_.ring_slots != 0 ? settings_.ring_slots : kRecordSlotsForEachSm;
    const cuda::Gpu gpu = cuda::describe_gpu(device);
    buffer.emplace(slots * sizeof(instrument::Record) * gpu.sm_count);
    note_untried_probes(gpu, recording_);
  }
  buffer->attach(launch.runs, launch.stream);
}

void ProbesMode::after_launch(const CUpti_CallbackData& call) {
  const ProbedLaunch launch = std::move(probed_launch_.value());
  const cuda::ContextScope scope(call.context);
  try {
    ProbeBuffer::detach(launch.runs, launch.stream);
    if (launch.abilities.may_wait &&
        !launch.context->earlier_work.latest_ends_in_time(call.context)) {
      const std::lock_guard lock(mutex_);
      throw Error(
          waiting_.add(launch.abilities.polling.empty() ? launch.symbols : launch.abilities.polling,
                       launch.abilities.why_it_may_wait));
    }
    cuda::check(cuda::driver().cuStreamSynchronize(launch.stream), "run the kernel to its end");
    long_launch_.end();
    if (result_of(call) != CUDA_SUCCESS) return;
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < launch.runs.size(); ++i) {
      const ProbedRun& run = launch.runs[i];
      chooser_.note_probed(launch.probed[i], launch.size, *run.results,
                           launch.context->buffer.value().fetch(run, launch.number, launch.stream));
      run.results->count_launches(std::ranges::count(launch.symbols, launch.probed[i]), 0);
    }
  } catch (const Error& error) {
    long_launch_.end();
    note_lost(launch, error.what());
    const std::lock_guard lock(mutex_);
    save();  // the program may well end at once
  }
}

void ProbesMode::note_lost(const ProbedLaunch& launch, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  for (const std::string& symbol : launch.symbols) {
    if (std::ranges::count(launch.probed, symbol) > 0) chooser_.note_lost(symbol, cause);
  }
}

void ProbesMode::on_context_ending(CUcontext context) {
  modules_.forget_context(context);
  const std::lock_guard lock(mutex_);
  contexts_.erase(context);
}

void ProbesMode::save() {
  chooser_.save();
  kernels_.save();
}

void ProbesMode::keep_watch() {
  Clock::time_point saved = Clock::now();
  for (;; std::this_thread::sleep_for(format::kAttachmentPollInterval)) {
    if (const auto attached = commands_.poll()) request_attachment(*attached);
    long_launch_.check();
    if (Clock::now() - saved < kProbeSaveInterval) continue;
    const std::lock_guard lock(mutex_);
    if (finished_) return;
    try {
      save();
    } catch (const std::exception& error) {
      return tell_user(error.what());
    }
    saved = Clock::now();
  }
}

void ProbesMode::finish() {
  const std::lock_guard lock(mutex_);
  finished_ = true;
  save();
  recording_.finish();
}

}  // namespace warpglass::collect
