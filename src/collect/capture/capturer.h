#pragma once

#include "collect/capture/launch_capture.h"
#include "collect/capture/launch_picker.h"
#include "collect/capture/own_work.h"
#include "collect/core/core.h"

namespace warpglass::collect {

// A launch that a picker wants, from just before it until its file is written.
struct PickedLaunch {
  std::shared_ptr<const Launch> facts;
  CUfunction function = nullptr;
  format::capture::Capture capture;  // at first only its number and its launch
  std::unique_ptr<LaunchCapture> taken;
  uint64_t cost_ns = 0;
};

// Captures one launch at a time. The caller keeps the program's other threads out of the driver. A
// launch that cannot be captured gets a file too, which only has the cause.
class Capturer {
 public:
  // `time_of_latest` gives the duration of a kernel's launch that has just ended, or 0.
  Capturer(Core& core, ProgramState& program, LaunchPicker& picker, OwnWork& own_work,
           std::function<uint64_t(const std::string& symbol, uint64_t since_ns)> time_of_latest)
      : core_(core),
        program_(program),
        picker_(picker),
        own_work_(own_work),
        time_of_latest_(std::move(time_of_latest)) {}

  // These throw nothing. The launch must be made between the first two, with its context current.
  void before(PickedLaunch& launch, OwnWork::Side side);
  void after(PickedLaunch& launch, bool has_started);
  void refuse(PickedLaunch& launch, const std::string& cause);

  void forget(CUcontext context);

 private:
  CaptureTools& tools_of(CUcontext context);
  // Gives a rough time for it.
  uint64_t await_end(PickedLaunch& launch);
  void offer_file(PickedLaunch& launch, uint64_t duration_ns);

  Core& core_;
  ProgramState& program_;
  LaunchPicker& picker_;
  OwnWork& own_work_;
  std::function<uint64_t(const std::string&, uint64_t)> time_of_latest_;
  std::mutex tools_mutex_;
  std::map<CUcontext, CaptureTools> tools_;
  std::optional<WorkerPool> pool_;
  uint64_t launched_ns_ = 0;  // a time just before the latest launch
  uint64_t saved_bytes_ = 0;
  bool has_searched_memory_ = false;
};

}  // namespace warpglass::collect
