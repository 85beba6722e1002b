// What python/warpglass/_guest/collector.py calls. None of it is a public interface.
#include "collect/core/clock.h"
#include "collect/core/collector.h"
#include "collect/core/guest.h"
#include "collect/core/nvtx_log.h"
#include "collect/exports.h"
#include "collect/python/graph_nodes.h"
#include "collect/python/pytorch.h"
#include "collect/python/thread_stack.h"

using warpglass::collect::NvtxLog;
using warpglass::collect::python::Frame;
using warpglass::collect::python::Program;
using warpglass::collect::python::ThreadStack;

namespace {

// Gives null, or the cause of a failure, which lasts until the next one.
template <typename Work>
const char* failure_of(Work work) {
  static auto* const cause = new std::string;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    return (*cause = error.what()).c_str();
  }
}

const char kOpenedByPython = 0;

}  // namespace

WARPGLASS_EXPORT const char* warpglass_python_set_up(
    const warpglass::collect::python::InterpreterLayout* layout) {
  return failure_of([&] { Program::set_up(*layout); });
}

// The line that the collector reads for its caller, by which the layout is checked.
WARPGLASS_EXPORT uint32_t warpglass_python_line(
    const warpglass::collect::python::InterpreterLayout* layout, uintptr_t thread_state) {
  using warpglass::collect::python::Interpreter;
  const Interpreter interpreter(*layout, Interpreter::Whose::kOwn, 0);
  warpglass::collect::python::RawFrame frame;
  interpreter.read(interpreter.top_frame(thread_state), frame);
  return interpreter.describe(frame.place).line;
}

WARPGLASS_EXPORT const char* warpglass_python_set_up_pytorch(
    const warpglass::collect::python::TorchLayout* layout, const char* types, void (*show)()) {
  return failure_of([&] { set_up_pytorch(*layout, types, show); });
}

// This and the next five need the set-up.
WARPGLASS_EXPORT void warpglass_python_follow(int on) {
  Program::of_process()->is_followed = on != 0;
  warpglass::collect::python::follow_pytorch(on != 0);
}

WARPGLASS_EXPORT void warpglass_python_open(const char* name_and_inputs, int is_trial) {
  ThreadStack::of_thread()
      .open(&kOpenedByPython, is_trial != 0 ? Frame::Kind::kTrial : Frame::Kind::kOperator)
      .key = name_and_inputs;
}

WARPGLASS_EXPORT void warpglass_python_close() { ThreadStack::of_thread().close(&kOpenedByPython); }

WARPGLASS_EXPORT uint32_t warpglass_python_frame(uint32_t caller, const char* name,
                                                 const char* file, uint32_t line) {
  Program& program = *Program::of_process();
  const std::lock_guard lock(program.mutex);
  return program.frames.child(caller,
                              program.frames.symbol({0, Frame::Kind::kFunction, name, file, line}));
}

WARPGLASS_EXPORT void warpglass_python_compiled(const char* file, uint32_t line, uint32_t frame,
                                                const char* inputs, const char* fused) {
  Program& program = *Program::of_process();
  const std::lock_guard lock(program.mutex);
  program.unwritten.compiled.push_back({file, line, frame, inputs, fused});
}

// What PyTorch's allocator holds as recording is switched on.
WARPGLASS_EXPORT void warpglass_python_memory(uint32_t gpu, uint64_t allocated, uint64_t reserved) {
  Program& program = *Program::of_process();
  const std::lock_guard lock(program.mutex);
  program.unwritten.blocks.push_back(
      {warpglass::collect::now_ns(), 0, 0, gpu, allocated, reserved});
}

WARPGLASS_EXPORT void warpglass_python_watch_graphs(int on) {
  warpglass::collect::python::watch_graphs(on != 0);
}

// An autotuner begins or ends to time launches on this thread.
WARPGLASS_EXPORT void warpglass_python_tuning(int on) {
  warpglass::collect::LaunchSelector::note_tuning(on != 0);
}

WARPGLASS_EXPORT uint64_t warpglass_python_start_range(const char* name) {
  NvtxLog& log = NvtxLog::of_process();
  return log.start({log.domain("Warpglass"), name});
}

WARPGLASS_EXPORT void warpglass_python_end_range(uint64_t range) {
  NvtxLog::of_process().end(range);
}
