// The collector's entry points, and the list of its modes. core/collector.cpp has its life.
#include "base/process.h"
#include "collect/calls/calls_mode.h"
#include "collect/capture/capture_mode.h"
#include "collect/core/collector.h"
#include "collect/core/guest.h"
#include "collect/core/nvtx_calls.h"
#include "collect/core/nvtx_payloads.h"
#include "collect/counters/counters_mode.h"
#include "collect/directives/regions.h"
#include "collect/exports.h"
#include "collect/probes/attachment.h"
#include "collect/probes/probes_mode.h"
#include "collect/timeline/timeline_mode.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

ModeType mode_for(const format::Settings& settings) {
  if (settings.capture.is_on()) return type_of_mode<CaptureMode>();
  switch (settings.task) {
    case format::Task::kTimeline:
      return type_of_mode<timeline::TimelineMode>();
    case format::Task::kCalls:
      return type_of_mode<CallsMode>();
    case format::Task::kProbes:
      return type_of_mode<ProbesMode>();
    default:
      return type_of_mode<CountersMode>();
  }
}

// Those of `warpglass record`. Throws Error if there are none.
const format::Settings& settings_of_process() {
  static const auto* const settings = new format::Settings(format::Settings::from_environment());
  return *settings;
}

// A program that imports the Python module hands NVTX_INJECTION64_PATH on to its children.
std::atomic<bool> expects_late_start = false;

bool may_record() {
  return expects_late_start || !environment_value(format::kProfileVariable).empty();
}

bool start(const format::Settings& settings, bool is_late) {
  freeze_environment();
  return start_collector(settings, mode_for(settings), is_late);
}

}  // namespace
}  // namespace warpglass::collect

namespace collect = warpglass::collect;

// The driver calls it from cuInit, when CUDA_INJECTION64_PATH names this library.
WARPGLASS_EXPORT int InitializeInjection() {
  if (collect::guest_of == 0)
    collect::attempt([] { collect::start(collect::settings_of_process(), false); });
  return 1;
}

// Each copy of NVTX in the process calls it, when NVTX_INJECTION64_PATH says so.
WARPGLASS_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t find_table) {
  return collect::may_record() && collect::receive_nvtx_calls(find_table) ? 1 : 0;
}

WARPGLASS_EXPORT int InitializeInjectionNvtxExtension(const void* module_info) {
  return collect::may_record() && collect::receive_nvtx_payloads(module_info) ? 1 : 0;
}

// The runtimes call these two as they start, when ACC_PROFLIB and OMP_TOOL_LIBRARIES say so.
WARPGLASS_EXPORT void acc_register_library(void (*register_callback)(int, void*, int)) {
  if (collect::may_record())
    collect::attempt([&] { collect::directives::register_with_openacc(register_callback); });
}

WARPGLASS_EXPORT void* ompt_start_tool() {
  return collect::may_record() ? collect::directives::start_openmp_tool() : nullptr;
}

// For the Python module, as it is imported.
WARPGLASS_EXPORT void warpglass_expect_start() {
  collect::expects_late_start = true;
  if (collect::guest_of == 0) collect::NvtxLog::of_process().keep_nothing();
}

// These two start and stop a recording in a running process, any number of times. The settings are
// those of Settings::encode(). Both give 0, or -1 if they did nothing.
WARPGLASS_EXPORT int warpglass_start(const char* profile, const char* settings) {
  bool has_started = false;
  collect::attempt([&] {
    warpglass::cuda::check(warpglass::cuda::driver().cuInit(0), "start CUDA");
    has_started = collect::start(warpglass::format::Settings::decode(profile, settings), true);
  });
  return has_started ? 0 : -1;
}

WARPGLASS_EXPORT int warpglass_stop() { return collect::stop_collector() ? 0 : -1; }

// As cudaProfilerStart and cudaProfilerStop would, but on a thread without a context too.
WARPGLASS_EXPORT void warpglass_switch(int on) { collect::switch_collector(on != 0); }

WARPGLASS_EXPORT void warpglass_await_work() { collect::await_all_work(); }

// torch.profiler keeps CUPTI after it has ended, and starts it anew if it finds it gone.
WARPGLASS_EXPORT void warpglass_take_cupti() {
  collect::attempt([] { collect::free_cupti(); });
}

// For include/warpglass/control.h.
WARPGLASS_EXPORT int warpglass_set_attached(int attached) {
  try {
    if (collect::settings_of_process().task != warpglass::format::Task::kProbes) return -1;
  } catch (const std::exception&) {
    return -1;
  }
  collect::request_attachment(attached != 0);
  return 0;
}
