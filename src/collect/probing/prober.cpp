#include "collect/probing/prober.h"

#include <cupti.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/error.h"
#include "collect/probing/attachment.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::seconds kLongProbedLaunch{10};
constexpr std::chrono::milliseconds kProbeSaveInterval{500};
constexpr const char* kProbedWaitingAdvice =
    "Kernels that wait for each other or for the host would wait for ever: leave them out with "
    "--exclude REGEX.";
constexpr uint32_t kRecordSlotsForEachSm = 1 << 16;
// The sizes of a graph's launches are not known.
constexpr LaunchSize kSizeInGraph{1 << 16, 1 << 18};

enum class HeldGates : uint8_t { kNone, kShared, kAlone };
thread_local HeldGates held_gates = HeldGates::kNone;

CUresult returned_by(const CUpti_CallbackData& call) {
  return *static_cast<const CUresult*>(call.functionReturnValue);
}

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

Prober::Prober(Settings settings)
    : settings_(std::move(settings)),
      recording_(settings_.profile, settings_.selection, settings_.task),
      commands_(settings_.profile),
      rewriter_(settings_),
      modules_(rewriter_, recording_),
      chooser_(settings_, recording_),
      kernels_(rewriter_, modules_, recording_) {
  if (const auto attached = commands_.poll()) request_attachment(*attached);
}

std::vector<CUpti_CallbackId> Prober::watched_calls() {
  std::vector<CUpti_CallbackId> calls(ModuleLoads::watched_calls().begin(),
                                      ModuleLoads::watched_calls().end());
  for (const auto& [call, kind] : measured_calls()) calls.push_back(call);
  return calls;
}

void Prober::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const auto found = measured_calls().find(id);
  if (found == measured_calls().end()) return modules_.on_call(id, call);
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

void Prober::after_other_call(CallKind kind, const CUpti_CallbackData& call) {
  const CUresult result = returned_by(call);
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

std::optional<Prober::Flight> Prober::choose(CUpti_CallbackId id, const CUpti_CallbackData& call,
                                             bool is_graph) {
  const std::lock_guard lock(mutex_);
  if (finished_) return std::nullopt;
  const GraphKernels single{{!is_graph && call.symbolName != nullptr ? call.symbolName : ""}};
  const GraphKernels& kernels =
      is_graph ? graphs_[graph_of_call(CallKind::kGraphLaunch, call).executable] : single;
  Flight flight{.size = size_of_launch(id, call), .context = &contexts_[call.context]};
  bool has_excluded = false;
  for (const std::string& symbol : kernels.symbols) {
    if (chooser_.matches(symbol)) {
      flight.symbols.push_back(symbol);
    } else if (chooser_.is_excluded(symbol)) {
      has_excluded = true;
      if (flight.context->patience.count() == 0) flight.context->patience = std::chrono::seconds(2);
    }
  }
  if (!chooser_.choose(flight.symbols, flight.size)) return std::nullopt;
  flight.number = chooser_.latest_launch();
  if (kernels.complete && !has_excluded) return flight;
  for (const std::string& symbol : flight.symbols) {
    chooser_.note_lost(symbol, has_excluded
                                   ? "its graph also has a kernel that --exclude leaves out"
                                   : "its graph has conditional nodes, or cannot be looked into");
  }
  return std::nullopt;
}

void Prober::before_launch(CUpti_CallbackId id, const CUpti_CallbackData& call, bool is_graph) {
  const CUstream stream = stream_of_launch(id, call);
  if (call.context == nullptr || (captures_ > 0 && is_being_captured(stream))) return;
  std::optional<Flight> flight = choose(id, call, is_graph);
  if (flight) {
    std::unique_lock alone(gates_, std::defer_lock);
    if (!lock_unless_stopped(alone, recording_)) return;
    const ContextScope scope(call.context);
    flight->stream = stream;
    find_runs(*flight, is_graph ? nullptr : handle_of_launch(id, call), call.context);
    try {
      if (!flight->runs.empty()) {
        attach(*flight, call.context);
        flight_ = std::move(flight);
        held_gates = HeldGates::kAlone;
        alone.release();
        return;
      }
    } catch (const Error& error) {
      flight_start_ = Clock::time_point();
      note_lost(*flight, error.what());
    }
  }
  std::shared_lock shared(gates_, std::defer_lock);
  if (!lock_unless_stopped(shared, recording_)) return;
  shared.release();
  held_gates = HeldGates::kShared;
}

// Kernels that share functions share those functions' slot, so it can serve only one of them.
void Prober::find_runs(Flight& flight, CUfunction handle, CUcontext context) {
  const std::lock_guard lock(mutex_);
  for (const std::string& symbol : flight.symbols) {
    if (std::ranges::count(flight.probed, symbol) > 0) continue;
    try {
      ProbedRun run = kernels_.find(symbol, handle, context);
      for (const ProbedRun& other : flight.runs) {
        if (other.slots.back() != run.slots.back()) continue;
        fail(
            "an earlier kernel of its graph calls the same separately compiled functions. Choose "
            "it alone, with --kernel");
      }
      run.size = flight.size;
      flight.runs.push_back(std::move(run));
      flight.probed.push_back(symbol);
    } catch (const Error& error) {
      chooser_.note_lost(symbol, error.what());
    }
  }
}

void Prober::attach(Flight& flight, CUcontext context) {
  if (captures_ > 0)
    fail("another stream was being captured into a graph, which waiting would end");
  if (flight.stream != CU_STREAM_LEGACY && !std::exchange(warned_of_streams_, true)) {
    tell_user(fmt::format("the program uses streams, but probed kernels run one at a time.\n  {}",
                          kProbedWaitingAdvice));
  }
  // A kernel that is still running would find its gate open half way.
  flight_start_ = Clock::now();
  std::unique_lock lock(mutex_);
  const std::chrono::milliseconds patience = flight.context->patience;
  lock.unlock();
  if (patience.count() == 0) check(driver().cuCtxSynchronize(), "wait for the earlier kernels");
  const bool idle = patience.count() == 0 || finishes_within(context, patience);
  lock.lock();
  flight.context->patience = std::chrono::milliseconds(idle ? 0 : 1);
  lock.unlock();
  if (!idle) fail("a kernel that --exclude leaves out was still running");
  std::optional<ProbeBuffer>& buffer = flight.context->buffer;
  if (!buffer) {
    CUdevice device = 0;
    check(driver().cuCtxGetDevice(&device), "find the context's GPU");
    const size_t slots = settings_.ring_slots != 0 ? settings_.ring_slots : kRecordSlotsForEachSm;
    buffer.emplace(slots * sizeof(instrument::Record) * describe_gpu(device).sm_count);
  }
  buffer->attach(flight.runs, flight.stream);
}

void Prober::after_launch(const CUpti_CallbackData& call) {
  const Flight flight = std::move(flight_.value());
  const ContextScope scope(call.context);
  try {
    ProbeBuffer::detach(flight.runs, flight.stream);
    flight_start_ = Clock::time_point();
    if (returned_by(call) != CUDA_SUCCESS) return;
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < flight.runs.size(); ++i) {
      const ProbedRun& run = flight.runs[i];
      chooser_.note_probed(flight.probed[i], flight.size, *run.results,
                           flight.context->buffer.value().fetch(run, flight.number, flight.stream));
      run.results->count_launches(std::ranges::count(flight.symbols, flight.probed[i]), 0);
    }
  } catch (const Error& error) {
    flight_start_ = Clock::time_point();
    note_lost(flight, error.what());
    const std::lock_guard lock(mutex_);
    save();  // the program may well end at once
  }
}

void Prober::note_lost(const Flight& flight, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  for (const std::string& symbol : flight.symbols) {
    if (std::ranges::count(flight.probed, symbol) > 0) chooser_.note_lost(symbol, cause);
  }
}

void Prober::on_context_ending(CUcontext context) {
  modules_.forget_context(context);
  const std::lock_guard lock(mutex_);
  contexts_.erase(context);
}

void Prober::save() {
  chooser_.save();
  kernels_.save();
}

void Prober::keep_watch() {
  Clock::time_point saved = Clock::now();
  for (bool warned = false;; std::this_thread::sleep_for(format::kAttachmentPollInterval)) {
    if (const auto attached = commands_.poll()) request_attachment(*attached);
    const Clock::time_point start = flight_start_;
    if (!warned && start != Clock::time_point() && Clock::now() - start > kLongProbedLaunch) {
      warned = true;
      tell_user(fmt::format("a launch has been probed for {} s. It may just be long.\n  {}",
                            kLongProbedLaunch.count(), kProbedWaitingAdvice));
    }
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

void Prober::finish() {
  const std::lock_guard lock(mutex_);
  finished_ = true;
  save();
  recording_.finish();
}

}  // namespace warpglass::collect
