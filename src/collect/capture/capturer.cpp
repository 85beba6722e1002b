#include "collect/capture/capturer.h"

#include <cupti.h>

#include "base/process.h"
#include "collect/core/clock.h"
#include "collect/core/guest.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

// Where launches are kept without regard to their time, all together may hold this many limits.
constexpr uint64_t kMostInAll = 4;

}  // namespace

CaptureTools& Capturer::tools_of(CUcontext context) {
  const auto known = [&] {
    const std::lock_guard lock(tools_mutex_);
    const auto found = tools_.find(context);
    return found != tools_.end() ? &found->second : nullptr;
  }();
  if (known != nullptr) return *known;
  CUstream stream = nullptr;
  uint32_t id = UINT32_MAX;
  cuda::check(cuda::driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "make a stream");
  core_.cupti.find<decltype(cuptiGetStreamIdEx)>("cuptiGetStreamIdEx")(context, stream, 0, &id);
  own_work_.add_stream(id);
  const std::lock_guard lock(tools_mutex_);
  return tools_.try_emplace(context, stream).first->second;
}

void Capturer::forget(CUcontext context) {
  const std::lock_guard lock(tools_mutex_);
  tools_.erase(context);
}

void Capturer::before(PickedLaunch& launch, OwnWork::Side side) {
  const OwnWork::Scope ours(own_work_, side);
  const Launch& facts = *launch.facts;
  const format::CaptureRequest& request = core_.settings.capture;
  try {
    if (core_.is_late && facts.abilities.uses_textures)
      fail("it uses textures, which may have been made before the recording began");
    if (request.choice != format::CaptureRequest::Choice::kLeading &&
        saved_bytes_ > kMostInAll * request.most_bytes) {
      fail("earlier captures hold {} MiB. Select fewer launches", saved_bytes_ >> 20);
    }
    core_.solo.check(facts);
    core_.solo.await_earlier_work(facts.context);
    if (core_.is_late && !std::exchange(has_searched_memory_, true))
      program_.allocations.add_earlier();
    const uint64_t start_ns = now_ns();
    launch.taken = std::make_unique<LaunchCapture>(
        launch.capture,
        LaunchCapture::Request{facts.context, launch.function, facts.abilities, facts.may_wait,
                               request.most_bytes},
        program_, tools_of(facts.context));
    launched_ns_ = now_ns();
    launch.cost_ns = launched_ns_ - start_ns;
    core_.solo.begin_watch(facts);
  } catch (const std::exception& error) {
    launch.capture.refusal = error.what();
  }
}

// A kernel that waits for the program takes longer for each moment that we hold the program up. A
// cooperative one polls for its own blocks.
uint64_t Capturer::await_end(PickedLaunch& launch) {
  using std::chrono::milliseconds;
  format::capture::Capture& capture = launch.capture;
  const uint64_t start_ns = now_ns();
  const uint64_t earlier_ms = time_of_latest_(capture.launch.symbol, 0) / 1'000'000;
  const bool is_cooperative = capture.launch.attributes.contains(CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  const uint64_t patience_ms =
      is_cooperative ? format::CaptureRequest().patience_ms : core_.settings.capture.patience_ms;
  capture.has_output =
      core_.solo.ends_within(*launch.facts, milliseconds(patience_ms + 2 * earlier_ms));
  const uint64_t waited_ns = now_ns() - start_ns;
  if (capture.has_output)
    capture.duration_ns = time_of_latest_(capture.launch.symbol, launched_ns_);
  return capture.duration_ns != 0 ? capture.duration_ns : waited_ns;
}

void Capturer::after(PickedLaunch& launch, bool has_started) {
  const OwnWork::Scope ours(own_work_, OwnWork::Side::kEnd);
  uint64_t duration_ns = 0;
  try {
    if (!has_started) fail("the driver refused the launch");
    if (launch.taken) duration_ns = await_end(launch);
  } catch (const std::exception& error) {
    launch.capture.refusal = error.what();
  }
  core_.solo.end_watch();
  attempt([&] { offer_file(launch, duration_ns); });
  launch.taken.reset();
}

void Capturer::refuse(PickedLaunch& launch, const std::string& cause) {
  launch.capture.refusal = cause;
  attempt([&] { offer_file(launch, 0); });
}

void Capturer::offer_file(PickedLaunch& launch, uint64_t duration_ns) {
  format::capture::Capture& capture = launch.capture;
  const Attempt attempt{capture, launch.function, duration_ns, launch.cost_ns};
  const std::string name = picker_.name_for(attempt);
  if (name.empty()) return;
  const uint64_t start_ns = now_ns();
  const std::filesystem::path file =
      core_.settings.capture.folder /
      fmt::format("{}-{}-{}{}", this_host(), getpid(), name, format::capture::kExtension);
  capture.process = core_.recording.process();
  capture.process.selection = core_.settings.selection;
  try {
    if (capture.refusal.empty()) {
      launch.taken->save(file, pool_ ? *pool_ : pool_.emplace());
      saved_bytes_ += std::filesystem::file_size(file);
    }
  } catch (const std::exception& error) {
    capture.refusal = error.what();
  }
  if (!capture.refusal.empty()) {
    const format::capture::Capture cause{capture.process, capture.number, capture.launch,
                                         capture.refusal};
    format::capture::CaptureWriter(file, cause, {}).finish();
  }
  picker_.note_saved(attempt, file, now_ns() - start_ns);
}

}  // namespace warpglass::collect
