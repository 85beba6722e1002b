#pragma once

#include <string_view>

#include "format/timeline/records.h"

namespace warpglass::collect::timeline {

// For a mode that works on the GPU while a timeline is recorded. It is called on any thread, while
// CUPTI holds its locks.
class RecordEditor {
 public:
  virtual ~RecordEditor() = default;

  // For each kernel that goes into a batch.
  virtual void note_kernel(std::string_view symbol, const format::timeline::Kernel& kernel) = 0;
  // Before the batch is written.
  virtual void edit(format::timeline::Batch& batch) = 0;
};

}  // namespace warpglass::collect::timeline
