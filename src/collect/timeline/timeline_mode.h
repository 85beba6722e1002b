#pragma once

#include <semaphore.h>

#include "collect/timeline/activity.h"
#include "collect/timeline/companion_group.h"
#include "collect/timeline/contexts.h"
#include "collect/timeline/syncs.h"

namespace warpglass::collect::timeline {

// Records a process's timeline: it opens and closes the recorded window, and has a thread that
// flushes ten times a second. It is never destroyed.
class TimelineMode {
 public:
  // Throws Error if CUPTI is missing or refuses.
  TimelineMode(const format::Settings& settings, Recording& recording, CUpti_CallbackFunc callback);

  // `at_exit` calls finish(). It is registered anew whenever CUPTI may have added exit handlers,
  // since it must run before them.
  void begin(void (*at_exit)());
  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);
  void name_stream(CUstream stream, std::string name) {
    activity_.name_stream(stream, std::move(name));
  }
  void finish();
  // Safe in a signal handler.
  void wake() { sem_post(&wake_); }

 private:
  enum class Ending { kCut, kExit, kSudden };

  void watch_calls();
  void watch_launch_names();
  void adopt_new_contexts();
  void run_flusher();
  // These need mutex_.
  void follow_window();
  void open_window();
  void close_window(Ending ending);
  void flush();
  void write_host_records(uint64_t open_until_ns);
  void write_window();
  void end_file(Ending ending);

  format::Settings settings_;
  Recording& recording_;
  NvtxLog& nvtx_ = NvtxLog::of_process();
  cuda::Cupti cupti_;
  KernelChoice choice_;
  Activity activity_;
  Syncs syncs_{cupti_};
  CompanionGroup companions_;
  Contexts contexts_;
  void (*at_exit_)() = nullptr;
  sem_t wake_{};
  std::atomic<bool> is_open_ = false;
  std::atomic<bool> has_unloaded_ = false;  // a module
  std::atomic<bool> watches_names_ = false;

  std::mutex mutex_;
  format::timeline::Window window_;
  uint64_t opens_ns_ = 0;  // by --delay and --duration
  uint64_t closes_ns_ = UINT64_MAX;
  bool is_started_;  // by cudaProfilerStart, where that counts
  bool has_begun_ = false;
  bool has_ranges_ = false;
  bool has_ended_ = false;
};

}  // namespace warpglass::collect::timeline
