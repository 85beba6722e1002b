#pragma once

#include <cuda.h>

#include <string_view>

#include "collect/core/clock.h"
#include "format/chunk_file.h"
#include "format/settings.h"
#include "format/timeline/records.h"

// How other sources of records, such as sensors and host samples, run beside the timeline.
namespace warpglass::collect::timeline {

// The process's file. Any thread may use it, though no signal handler; it is never destroyed.
class Output {
 public:
  virtual void write(format::ChunkType type, ByteView payload, format::TimeBounds times) = 0;
  virtual void write(const format::Loss& loss) = 0;

 protected:
  ~Output() = default;
};

// A method that throws Error has it told to the user and noted as a loss, and its recorder is
// not called again. A recorder is never destroyed, and never called in a forked child. Its own
// threads set `inside_collector` (collect/core/worker_pool.h), and block the program's signals.
class SideRecorder {
 public:
  virtual ~SideRecorder() = default;

  // What is missing if it fails, such as "host stack samples".
  [[nodiscard]] virtual std::string_view subject() const = 0;

  // These five are called one at a time, from any thread. Recording may start and stop many times:
  // start() is first called within cuInit, unless --delay or cudaProfilerStart puts it off.
  virtual void start() {}
  // Also at exit, from a handler that is registered after the first start() and each on_context().
  virtual void stop() {}
  // Between the two, several times a second, on the collector's thread: write what a kill would
  // lose.
  virtual void flush() {}
  // On the thread that made the context, once the call that made it has returned, whether
  // recording or not. `gpu` is the CUdevice, and Work::gpu.
  virtual void on_context(CUcontext /*context*/, uint32_t /*gpu*/) {}
  virtual void on_context_ending(CUcontext /*context*/) {}
};

}  // namespace warpglass::collect::timeline
