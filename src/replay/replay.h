#pragma once

#include "replay/edited_code.h"
#include "replay/output_check.h"
#include "replay/timing.h"

// What a process does with one capture. Each function sets it up on a GPU, so a process can call
// only one, and only once. They throw Error if that cannot be done.
namespace warpglass::replay {

struct ReplayRequest {
  std::filesystem::path capture;
  EditRequest edit;  // its file is empty for none
  std::optional<std::array<uint32_t, 3>> grid;
  std::optional<std::array<uint32_t, 3>> block;
  std::optional<uint32_t> shared_bytes;
  TimingPlan timing;
  Tolerance tolerance;
  std::chrono::milliseconds limit{};  // on one launch; 0 to suit its time in the program
};

// Throws Error for a capture that only says why there is none.
format::capture::CaptureReader open_capture(const std::filesystem::path& path);
std::chrono::milliseconds limit_for(const format::capture::Capture& capture);

// Checks and times the captured launch, and the edited one if the request changes anything.
format::ReplayReport replay_capture(const ReplayRequest& request);
// Only launches, so that a recording of this process shows nothing else.
void launch_for_recording(const ReplayRequest& request);

// Runs `work`, which calls one of those and gives the exit status. If the captured addresses are
// taken, it runs this process's command again instead, a few times at most.
int with_free_addresses(const std::function<int()>& work);
// For a process whose kernel may still run, which would hold up an ordinary exit.
[[noreturn]] void leave_gpu(int status);

}  // namespace warpglass::replay
