#pragma once

#include <atomic>

#include "collect/core/mode.h"
#include "collect/timeline/activity_buffers.h"
#include "collect/timeline/activity_records.h"
#include "collect/timeline/batch_writer.h"

namespace warpglass::collect::timeline {

// CUPTI's activity records, from switching them on to the file. The latest gets them, and none is
// ever destroyed. One thread at a time may switch and flush; records arrive on any.
class Activity {
 public:
  // Throws Error if CUPTI refuses.
  Activity(Core& core, NvtxLog& nvtx, RecordEditor* editor);

  LaunchNames& launch_names() { return launch_names_; }
  DeviceLaunches& device_launches() { return device_launches_; }

  // Allocations are followed while recording is off too, for the memory that is held when it is on.
  void follow_allocations(bool on);
  void start(bool with_calls);
  // It needs a driver that has started, so it cannot come within cuInit.
  void start_paging();
  void stop_calls();
  // Work that has been launched still gets its record.
  void stop();
  // Writes what is complete. A buffer with one unfinished record waits as a whole.
  void flush();
  // Writes the rest too, and counts what is unfinished as lost, for this cause.
  void flush_all(const char* cause);
  [[nodiscard]] bool awaits_records() { return buffers_.taken() != 0; }
  // Whether the program has told CUPTI to give its records to another receiver.
  // It flushes, so it is as final as flush_all().
  bool was_taken_over();
  // The correlation of the latest kernel whose record has come.
  [[nodiscard]] uint32_t latest_launch() const { return latest_launch_; }
  void ignore_the_rest();
  // For a profiler that comes later, whose buffers may not be as ours are.
  void restore_cupti() { set_buffer_attributes(false); }

  void name_stream(CUstream stream, std::string name);
  // See BatchWriter::add().
  void add(const format::timeline::Batch& more);

 private:
  static void CUPTIAPI on_buffer_wanted(uint8_t** buffer, size_t* size, size_t* most_records);
  static void CUPTIAPI on_buffer_filled(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used);
  void set_buffer_attributes(bool ours);
  void enable(CUpti_ActivityKind kind, const char* subject);
  void read_buffer(uint8_t* buffer, size_t used);
  void write_with_losses(const char* untimed_cause);

  const cuda::Cupti& cupti_;
  Recording& recording_;
  Names& names_;
  ActivityRecords::CallNames calls_;
  bool whole_graphs_;
  LaunchNames launch_names_;
  DeviceLaunches device_launches_;
  ActivityBuffers buffers_;
  std::atomic<uint32_t> latest_launch_ = 0;
  std::atomic<bool> awaits_own_call_ = false;  // see was_taken_over()
  std::mutex mutex_;                           // for the rest; CUPTI is never flushed under it
  bool is_ignoring_ = false;
  ActivityRecords records_;
  BatchWriter writer_;
};

}  // namespace warpglass::collect::timeline
