#pragma once

#include <cuda.h>

#include <memory>
#include <string_view>
#include <vector>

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

// A method that throws Error has it told to the user and noted as a loss, and its companion is
// not called again. A companion is never destroyed, and never called in a forked child. Its own
// threads set `inside_collector` (collect/core/worker_pool.h), and block the program's signals.
class Companion {
 public:
  virtual ~Companion() = default;

  // What is missing if it fails, such as "host stack samples".
  [[nodiscard]] virtual std::string_view subject() const = 0;

  // These five are called one at a time, from any thread. Recording may start and stop many times:
  // start() is first called within cuInit, unless --delay or cudaProfilerStart puts it off.
  virtual void start() {}
  // Also at exit, from a handler that is registered after the first start() and each on_context().
  virtual void stop() {}
  // Between the two, several times a second, on the timeline's thread: write what a kill would
  // lose.
  virtual void flush() {}
  // On the thread that made the context, once the call that made it has returned, whether
  // recording or not. `gpu` is the CUdevice, and Work::gpu.
  virtual void on_context(CUcontext /*context*/, uint32_t /*gpu*/) {}
  virtual void on_context_ending(CUcontext /*context*/) {}

  // Asked once. Each launch costs more if some companion says yes.
  [[nodiscard]] virtual bool wants_launches() const { return false; }
  // On the program's threads at once, while recording: at the start of each driver call that
  // puts a kernel, graph, copy or memset on the GPU. The number is the work's and its Call's.
  virtual void on_launch(format::timeline::Correlation /*correlation*/) {}
};

// Those that the settings ask for. It runs within cuInit, so it must not call the driver.
std::vector<std::unique_ptr<Companion>> make_companions(const format::Settings& settings,
                                                        Output& output);

}  // namespace warpglass::collect::timeline
