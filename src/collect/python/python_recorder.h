#pragma once

#include "collect/core/core.h"

namespace warpglass::collect::python {

// The Python side of one timeline: the stacks of its calls, and samples of what the launching
// thread does while it launches nothing. It is never destroyed.
class PythonRecorder {
 public:
  // Null unless the settings ask for it and the process runs Python.
  static PythonRecorder* for_process(Core& core);

  // These three go with the timeline's windows.
  void start();
  void stop();
  void flush();
  // At the start of a call that makes work, waits or allocates.
  void note_call(const DriverCall& call);
  void finish() { is_finished_ = true; }

 private:
  explicit PythonRecorder(Core& core);
  void sample_until_finished();

  Recording& recording_;
  bool has_started_ = false;
  bool has_told_of_full_tree_ = false;
  std::atomic<bool> is_finished_ = false;
};

}  // namespace warpglass::collect::python
