#include "replay/stage.h"

#include <algorithm>
#include <cmath>

#include "cuda/more_driver.h"
#include "cuda/stored_launch.h"
#include "replay/address_space.h"

namespace warpglass::replay {
namespace {

void set_limits(const format::capture::Capture& capture) {
  for (const auto& [number, value] : capture.limits) {
    const auto which = static_cast<CUlimit>(number);
    if (size_t now = 0; cuda::driver().cuCtxGetLimit(&now, which) == CUDA_SUCCESS && now != value)
      cuda::check(cuda::driver().cuCtxSetLimit(which, value), "set the program's limits");
  }
}

}  // namespace

Stage::Stage(const format::capture::CaptureReader& file, std::chrono::milliseconds limit)
    : file_(file), limit_(limit), device_(open_gpu_for(capture())) {
  // First, since all else takes addresses.
  map_regions(capture().regions, device_);
  set_limits(capture());
  memory_.emplace(file, modules_.emplace_back(file.cubin()));
  textures_.emplace(capture());
  original_ = load({}, capture().launch);
}

Version Stage::load(ByteView cubin, format::capture::Launch launch) {
  const LoadedModule& module = cubin.empty() ? modules_.front() : modules_.emplace_back(cubin);
  CUfunction function = module.kernel(launch, capture());
  const auto places = cuda::parameter_places(function);
  if (places.size() != launch.arguments.size()) {
    fail("the kernel has {} parameters, and the capture has arguments for {}", places.size(),
         launch.arguments.size());
  }
  for (size_t at = 0; at < places.size(); ++at) {
    if (places[at].second == launch.arguments[at].size()) continue;
    fail("the kernel's parameter {} has {} bytes, and the captured argument has {}", at + 1,
         places[at].second, launch.arguments[at].size());
  }
  return {&module, function, std::move(launch)};
}

void Stage::use(const Version& version, format::capture::Stretch cleared) {
  memory_->bind(*version.module);
  current_ = version;
  for (Bytes& argument : current_.launch.arguments)
    argument = memory_->moves().applied_to(argument);
  memory_->restore_all();
  textures_->fill_arrays();
  cleared_ = cleared;
  clear();
}

void Stage::clear() const {
  if (cleared_.size == 0) return;
  cuda::check(cuda::driver().cuMemsetD8Async(cleared_.address, 0, cleared_.size, nullptr),
              "clear earlier results");
}

void Stage::prepare(Caches caches) {
  memory_->restore_changed();
  clear();
  if (textures_->has_surfaces()) textures_->fill_arrays();
  if (caches == Caches::kCold) aids().cool_caches();
}

void Stage::start() const {
  cuda::check(cuda::start_launch(current_.launch, current_.function, nullptr), "launch the kernel");
}

void Stage::await_end() const {
  CUcontext context = nullptr;
  cuda::driver().cuCtxGetCurrent(&context);
  if (!cuda::finishes_within(context, limit_)) {
    throw LaunchFailure(format::Outcome::kHung,
                        fmt::format("it did not end within {:g} s", limit_.count() / 1e3));
  }
  if (const CUresult result = cuda::driver().cuCtxSynchronize(); result != CUDA_SUCCESS) {
    const char* words = "an unknown error";
    cuda::driver().cuGetErrorString(result, &words);
    throw LaunchFailure(format::Outcome::kFaulted, fmt::format("it faulted ({})", words));
  }
}

void Stage::run(Caches caches) {
  prepare(caches);
  start();
  await_end();
  if (textures_->has_surfaces()) textures_->fill_regions();
}

uint64_t Stage::note_changes() {
  uint64_t words = 0;
  for (const Distance& distance : memory_->distances_from(memory_->before(), aids()))
    words += distance.words;
  return 4 * words;
}

// Without the pause, the time would include what the host takes to launch.
uint64_t Stage::time_between_events(bool with_launch) {
  constexpr const char* kAction = "time the kernel";
  for (CUevent& event : events_) {
    if (event == nullptr)
      cuda::check(cuda::driver().cuEventCreate(&event, CU_EVENT_DEFAULT), kAction);
  }
  aids().pause();
  cuda::check(cuda::driver().cuEventRecord(events_[0], nullptr), kAction);
  if (with_launch) start();
  cuda::driver().cuEventRecord(events_[1], nullptr);  // it fails if the kernel has
  await_end();
  float milliseconds = 0;
  cuda::check(cuda::more_driver().cuEventElapsedTime(&milliseconds, events_[0], events_[1]),
              kAction);
  return std::llround(milliseconds * 1e6);
}

uint64_t Stage::time(Caches caches) {
  constexpr uint64_t kShortestKernelNs = 1000;
  if (!events_ns_)
    events_ns_ = std::min(
        {time_between_events(false), time_between_events(false), time_between_events(false)});
  prepare(caches);
  return std::max(time_between_events(true), *events_ns_ + kShortestKernelNs) - *events_ns_;
}

}  // namespace warpglass::replay
