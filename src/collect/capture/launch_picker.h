#pragma once

#include <filesystem>
#include <functional>

#include "format/capture/records.h"
#include "format/timeline/records.h"

namespace warpglass::collect {

// A selected launch that the program is about to make.
struct Offer {
  const std::string& symbol;
  const void* function;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t shared_bytes;
  uint64_t number;  // as format::capture::Capture::number
  std::function<format::capture::Launch()> with_arguments;
};

// What became of a launch that a picker wanted.
struct Attempt {
  const format::capture::Capture& capture;  // with its refusal, or with the size of its memory
  const void* function;
  uint64_t duration_ns;  // rough, if the capture has none
  uint64_t cost_ns;      // for which the GPU stood still for it so far
};

// Chooses which of the selected launches are captured. Any thread may call it.
class LaunchPicker {
 public:
  virtual ~LaunchPicker() = default;

  virtual bool wants(const Offer& offer) = 0;
  // The name of its file, without the extension; empty to drop it. It replaces one of that name.
  virtual std::string name_for(const Attempt& attempt) {
    return std::to_string(attempt.capture.number);
  }
  // The file has been written, which held up the program this long.
  virtual void note_saved(const Attempt& /*attempt*/, const std::filesystem::path& /*file*/,
                          uint64_t /*cost_ns*/) {}
  // For each kernel of the timeline, soon after it has run.
  virtual void note_kernel(std::string_view /*symbol*/, const format::timeline::Kernel& /*run*/) {}
};

}  // namespace warpglass::collect
