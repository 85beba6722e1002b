#pragma once

#include "collect/python/python_recorder.h"
#include "collect/timeline/activity.h"
#include "collect/timeline/contexts.h"
#include "collect/timeline/driver_calls.h"
#include "collect/timeline/side_recorders.h"
#include "collect/timeline/syncs.h"

namespace warpglass::collect::timeline {

// For the timeline. It has CUPTI make records while the selector is on, and writes them ten times a
// second. Launches run as they would, and most of them are not even reported to it.
class TimelineMode : public Mode {
 public:
  explicit TimelineMode(Core& core, RecordEditor* editor = nullptr);
  static void note_unavailable(format::Task task, Recording& recording, const std::string& cause);

  void start() override;
  void on_call(const DriverCall& call) override;
  void on_module_loaded(CUcontext context, uint32_t id, ByteView cubin) override;
  void on_context_made(CUcontext context) override;
  void on_context_ending(CUcontext context) override;
  void on_graph_event(CUpti_CallbackId event, const void* descriptor) override;
  void on_stream_named(CUstream stream, const std::string& name) override {
    activity_.name_stream(stream, name);
  }
  void tick() override;
  void save_at_exit() override { finish(Ending::kExit); }
  bool finish(Ending ending) override;

  // Reads the records of all work that has ended.
  void take_records();

 private:
  void before_work(const DriverCall& call);
  void note_stacks(const DriverCall& call);
  void adopt_new_contexts();
  // These need mutex_.
  void follow_window();
  void open_window();
  void close_window(Ending ending);
  void flush();
  void write_host_records(uint64_t open_until_ns);
  void write_window();
  void end_file(Ending ending);

  Core& core_;
  Recording& recording_ = core_.recording;
  NvtxLog& nvtx_ = NvtxLog::of_process();
  Activity activity_;
  Syncs syncs_{core_.cupti};
  SideRecorders side_recorders_{core_.settings, recording_};
  Contexts contexts_;
  python::PythonRecorder* python_ = python::PythonRecorder::for_process(core_);  // may be null
  std::optional<DriverCalls> driver_calls_;                  // in place of CUPTI's records of calls
  void (*note_host_stack_)(uint32_t correlation) = nullptr;  // of the library that --cpu preloads
  std::atomic<bool> is_open_ = false;
  std::atomic<bool> watches_names_ = false;

  std::mutex mutex_;
  format::timeline::Window window_;
  bool has_begun_ = false;
  bool flushes_on_this_tick_ = false;
  bool has_ranges_ = false;
  bool has_ended_ = false;
};

}  // namespace warpglass::collect::timeline
