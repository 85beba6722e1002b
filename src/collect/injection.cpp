// The collector's entry point. The driver calls it from cuInit when CUDA_INJECTION64_PATH names it.
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "collect/calls/calls_mode.h"
#include "collect/core/guest.h"
#include "collect/counters/counters_mode.h"
#include "collect/limiter/start.h"
#include "collect/probes/start.h"
#include "collect/timeline/nvtx_calls.h"
#include "collect/timeline/start.h"
#include "cuda/cupti_library.h"

namespace warpglass::collect {
namespace {

// They are never destroyed: the program's other threads may use the driver until the very end.
// A process has one of the two, for calls or for counters and samples.
CallsMode* calls_mode = nullptr;
CountersMode* counters_mode = nullptr;

void pause_at_exit() {
  as_guest([] { calls_mode->pause(); });
}

void finish_at_exit() {
  as_guest([] { calls_mode->finish(); });
}

void CUPTIAPI on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    return as_guest([&] {
      // Handlers run last to first, so this one runs while all that the context needs is there.
      if (calls_mode->on_call(id, *static_cast<const CUpti_CallbackData*>(data))) {
        std::atexit(pause_at_exit);
      }
    });
  }
  const auto& resource = *static_cast<const CUpti_ResourceData*>(data);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    on_module_loaded(resource);
  } else {
    as_guest([&] { calls_mode->on_context_ending(resource.context); });
  }
}

void release_at_exit() {
  as_guest([] { counters_mode->release(); });
}

void CUPTIAPI on_measuring_callback(void* /*unused*/, CUpti_CallbackDomain domain,
                                    CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    return as_guest([&] {
      // CUPTI registers handlers of its own as it sets up, and ours must run before them.
      if (counters_mode->on_call(id, *static_cast<const CUpti_CallbackData*>(data))) {
        std::atexit(release_at_exit);
      }
    });
  }
  // Our own questions to the driver can make it load the program's code.
  const bool was_inside = std::exchange(inside_collector, false);
  as_guest([&] { counters_mode->on_resource(id, *static_cast<const CUpti_ResourceData*>(data)); });
  inside_collector = was_inside;
}

void start_measuring(format::Settings settings) {
  counters_mode = new CountersMode(std::move(settings));
  std::atexit([] { as_guest([] { counters_mode->finish(); }); });
  counters_mode->watch(on_measuring_callback);
}

void start_tracing(format::Settings settings) {
  calls_mode = new CallsMode(std::move(settings));
  std::atexit(finish_at_exit);
  try {
    cuda::Cupti cupti;
    cupti.subscribe(on_callback, [](auto& cause) { calls_mode->recording().note_stop(cause); });
    cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    for (const CUpti_CallbackId call : CallsMode::watched_calls()) {
      cupti.enable(CUPTI_CB_DOMAIN_DRIVER_API, call);
    }
  } catch (const Error& error) {
    calls_mode->recording().write(
        format::Loss{format::Loss::Kind::kContextNotTraced, "every GPU", error.what()});
    fail("{}.\n  The program runs untraced. See `warpglass doctor`.", error.what());
  }
}

void start() {
  format::Settings settings = format::Settings::from_environment();
  if (settings.task == format::Task::kTimeline) return timeline::start_timeline(settings);
  if (settings.task == format::Task::kLimiter) return start_limiter(std::move(settings));
  if (settings.task == format::Task::kProbes) return start_probing(std::move(settings));
  (settings.task == format::Task::kCalls ? start_tracing : start_measuring)(std::move(settings));
}

}  // namespace
}  // namespace warpglass::collect

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  namespace collect = warpglass::collect;
  if (collect::guest_of != 0) return 1;
  collect::guest_of = getpid();
  collect::as_guest(collect::start);
  return 1;
}

// Each copy of NVTX in the process calls it, when NVTX_INJECTION64_PATH says so.
extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t find_table) {
  return warpglass::collect::timeline::receive_nvtx_calls(find_table) ? 1 : 0;
}
