#include "collect/core/solo_runs.h"

#include <utility>

#include "base/names.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::seconds kLongestWaitingLaunch{3};
constexpr std::chrono::seconds kLongestOtherCall{5};
constexpr std::chrono::milliseconds kLeastPatience{20};

constexpr const char* kBesideCapture =
    "another stream was being captured into a graph, which waiting would end";

bool ends_capture(const DriverCall& call) {
  if (call.kind == CallKind::kCaptureStart) return !call.has_succeeded();
  return call.kind == CallKind::kCaptureEnd &&
         (call.has_succeeded() || call.result() == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
          call.result() == CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

}  // namespace

void SoloRuns::on_call(const DriverCall& call) {
  if (call.is_entering()) {
    if (call.kind == CallKind::kCaptureStart) ++captures_;
  } else if (ends_capture(call) && captures_ > 0) {
    --captures_;
  }
  // Also at its end, since the context may have been found idle before the work was in its stream.
  if (call.kind == CallKind::kStreamWait || (call.launches() && call.note() != 0)) ++waiting_work_;
}

bool SoloRuns::runs_work(const DriverCall& call) const {
  if (!call.launches() || call.context() == nullptr) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if ((is_capturing() || is_late_) && call.stream() != CU_STREAM_LEGACY)
    cuda::driver().cuStreamIsCapturing(call.stream(), &status);
  return status == CU_STREAM_CAPTURE_STATUS_NONE;
}

Launch SoloRuns::inspect(const DriverCall& call) {
  selector_.note_launch_call();
  if (call.kind == CallKind::kGraphLaunch)
    return inspect(call.context(), graphs_.find(call.executable()));
  Launch launch = inspect(
      call.context(), std::make_shared<LaunchedWork>(LaunchedWork{{{std::string(call.symbol())}}}));
  launch.is_graph = false;
  return launch;
}

Launch SoloRuns::inspect(CUcontext context, std::shared_ptr<const LaunchedWork> graph) {
  Launch launch{context, true, std::move(graph)};
  const LaunchedWork& work = *launch.work;
  bool communicates = false;
  for (const std::string& symbol : work.symbols()) {
    auto abilities = code_.abilities(symbol).value_or(binary::KernelAbilities{.polls = true});
    if (kernels_end_alone_) abilities.polls = false;
    launch.abilities.add(abilities);
    if (abilities.polls) launch.polling.push_back(symbol);
    if (selector_.matches(symbol)) launch.symbols.push_back(symbol);
    launch.has_excluded = launch.has_excluded || selector_.excludes(symbol);
    communicates = communicates || is_communication_kernel(symbol);
  }
  // A host function may wait for a lock that the launching thread holds.
  launch.may_wait = launch.abilities.polls || launch.has_excluded || communicates ||
                    work.waits_for_signal || work.calls_host || !work.is_complete;
  return launch;
}

void SoloRuns::check(const Launch& launch) {
  if (is_capturing()) throw Unmeasurable(kBesideCapture);
  if (!launch.work->is_complete)
    throw Unmeasurable("its graph has conditional nodes, or cannot be looked into");
  if (launch.has_excluded)
    throw Unmeasurable("its graph also has a kernel that --exclude leaves out");
  const std::vector<std::string> symbols = launch.work->symbols();
  const std::string subject =
      symbols.size() == 1 ? "" : "its graph has a kernel that is left out: ";
  const std::lock_guard lock(mutex_);
  for (const std::string& symbol : symbols) {
    if (is_communication_kernel(symbol)) {
      throw Unmeasurable(
          subject +
          "the kernels of NCCL and NVSHMEM wait for other GPUs, so they cannot run alone");
    }
    if (refused_.contains(symbol)) throw Unmeasurable(subject + refused_.at(symbol));
  }
}

std::unique_ptr<CallGate::Shut> SoloRuns::hold_other_threads() {
  auto shut = std::make_unique<CallGate::Shut>(gate_);
  // What is still under way then may be waiting for this very launch.
  if (!shut->empties_within(kLongestOtherCall)) {
    throw Unmeasurable(fmt::format("another thread's CUDA call did not end within {} s",
                                   kLongestOtherCall.count()));
  }
  return shut;
}

void SoloRuns::await_earlier_work(CUcontext context) {
  if (is_capturing()) throw Unmeasurable(kBesideCapture);
  std::unique_lock lock(mutex_);
  EarlierWork& work = earlier_[context];
  if (const uint64_t given = waiting_work_; given != work.known_to_have_ended) {
    const auto limit = work.has_outlasted ? std::chrono::milliseconds(1) : work.patience;
    lock.unlock();
    const bool outlasts = !cuda::finishes_within(context, limit);
    lock.lock();
    // A program that waits so in each step must not lose seconds in each.
    if (outlasts && !work.has_outlasted) work.patience = std::max(limit / 2, kLeastPatience);
    work.has_outlasted = outlasts;
    if (!outlasts) work.known_to_have_ended = given;
    if (outlasts) throw Unmeasurable("earlier work, which may wait for it, was still running");
  }
  lock.unlock();
  // If it failed, the program is told by its own next call.
  if (cuda::driver().cuCtxSynchronize() != CUDA_SUCCESS)
    throw Unmeasurable("an earlier kernel failed");
}

bool SoloRuns::ends_within(const Launch& launch, std::chrono::milliseconds limit) {
  if (launch.may_wait && !cuda::finishes_within(launch.context, limit)) {
    const std::lock_guard lock(mutex_);
    ++waiting_work_;
    earlier_[launch.context].has_outlasted = true;
    return false;
  }
  if (const CUresult result = cuda::driver().cuCtxSynchronize(); result != CUDA_SUCCESS)
    throw Unmeasurable(fmt::format("the kernel failed (CUDA error {})", static_cast<int>(result)));
  return true;
}

void SoloRuns::await_end(const Launch& launch) {
  if (ends_within(launch, kLongestWaitingLaunch)) return;
  const std::string cause = fmt::format(
      "it {} and did not end within {} s alone, so it may wait for other work. "
      "`record --counters=live` measures kernels that run together",
      launch.abilities.polls ? "polls memory" : "is in a graph that calls the host or waits",
      kLongestWaitingLaunch.count());
  const std::lock_guard lock(mutex_);
  for (const std::string& symbol : launch.abilities.polls ? launch.polling : launch.symbols)
    refused_[symbol] = cause;
  throw Unmeasurable(cause);
}

void SoloRuns::begin_watch(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  watched_ = launch.symbols.empty() ? "" : launch.symbols[0];
  watched_since_ = Clock::now();
}

void SoloRuns::end_watch() { begin_watch({}); }

void SoloRuns::warn_of_long_launch() {
  constexpr std::chrono::seconds kLong{10};
  const std::lock_guard lock(mutex_);
  if (has_warned_ || watched_.empty() || Clock::now() - watched_since_ < kLong) return;
  has_warned_ = true;
  tell_user(
      fmt::format("a launch of {} has run alone for {} s. It may just be long.\n  If it waits for "
                  "other work, leave it out with --exclude REGEX.",
                  without_signature(demangle(watched_)), kLong.count()));
}

}  // namespace warpglass::collect
