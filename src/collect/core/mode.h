#pragma once

#include "collect/core/core.h"

namespace warpglass::collect {

enum class Ending : uint8_t {
  kExit,
  kSudden,  // by _exit or a signal, which wait only for a few seconds
  kStop,    // the program runs on
};

// One way of recording a program. It is made from a Core, and says in its constructor which calls
// it watches. The program's threads call it at the same time, and no exception reaches them. It is
// never destroyed, since they may use the driver until the very end.
class Mode {
 public:
  Mode() = default;
  Mode(const Mode&) = delete;
  Mode& operator=(const Mode&) = delete;
  virtual ~Mode() = default;

  // A mode that needs a certain CUPTI has its own function of this name. Throws Error if there is
  // none.
  static cuda::Cupti open_cupti() { return {}; }

  // Once calls are reported to it. That is within cuInit, unless the recording starts late.
  virtual void start() {}
  // At the start and at the end of each watched call.
  virtual void on_call(const DriverCall& call) = 0;

  // These four come in the middle of a call, while the driver holds its locks.
  virtual void on_module_loaded(CUcontext /*context*/, uint32_t /*id*/, ByteView /*cubin*/) {}
  virtual void on_context_made(CUcontext /*context*/) {}
  virtual void on_context_ending(CUcontext /*context*/) {}
  // Of those events about graphs that the mode has asked CUPTI for.
  virtual void on_graph_event(CUpti_CallbackId /*event*/, const void* /*descriptor*/) {}

  virtual void on_stream_named(CUstream /*stream*/, const std::string& /*name*/) {}
  // CUPTI has ended itself, on any thread and perhaps in the middle of a call.
  virtual void on_cupti_stopped() {}
  // On the collector's thread, twenty times a second, and when --delay or --duration has passed.
  virtual void tick() {}
  // The process exits, and the driver and CUPTI are still whole. The program may yet launch.
  virtual void save_at_exit() {}
  // Writes all that is left. Gives false if some of that is out of reach.
  virtual bool finish(Ending ending) = 0;
};

// Mode::save_at_exit() must run before CUPTI's exit handlers. So a mode calls this after each step
// at which CUPTI may have added some.
void renew_exit_handler();

// How the collector makes a mode.
struct ModeType {
  Mode* (*make)(Core& core);
  // Writes and tells that the mode cannot work at all.
  void (*note_unavailable)(format::Task task, Recording& recording, const std::string& cause);
  cuda::Cupti (*open_cupti)();
};

template <typename M>
constexpr ModeType type_of_mode() {
  return {[](Core& core) -> Mode* { return new M(core); }, &M::note_unavailable, &M::open_cupti};
}

}  // namespace warpglass::collect
