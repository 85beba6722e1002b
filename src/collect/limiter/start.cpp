#include "collect/limiter/start.h"

#include <cstdlib>

#include "base/error.h"
#include "collect/core/guest.h"
#include "collect/limiter/limiter_mode.h"
#include "cuda/cupti_library.h"

namespace warpglass::collect {
namespace {

// It is never destroyed: the program's other threads may use the driver until the very end.
limiter::LimiterMode* limiter_mode = nullptr;

void CUPTIAPI on_limiter_callback(void* /*unused*/, CUpti_CallbackDomain domain,
                                  CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    return as_guest(
        [&] { limiter_mode->on_call(id, *static_cast<const CUpti_CallbackData*>(data)); });
  }
  // Our own questions to the driver can make it load the program's code.
  const bool was_inside = std::exchange(inside_collector, false);
  as_guest([&] { limiter_mode->on_resource(id, *static_cast<const CUpti_ResourceData*>(data)); });
  inside_collector = was_inside;
}

// Any call may touch memory, so the experiment must be able to hold back all of them.
void watch_every_call() {
  cuda::Cupti cupti;
  cupti.subscribe(on_limiter_callback,
                  [](auto& cause) { limiter_mode->recording().note_stop(cause); });
  cupti.enable_every_driver_call();
  // Not the whole domain: some of its events come with no data.
  for (const CUpti_CallbackId event :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING}) {
    cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, event);
  }
}

}  // namespace

void start_limiter(format::Settings settings) {
  limiter_mode = new limiter::LimiterMode(std::move(settings));
  std::atexit([] { as_guest([] { limiter_mode->finish(); }); });
  try {
    watch_every_call();
  } catch (const Error& error) {
    limiter_mode->note_unavailable(error.what());
    fail("{}.\n  The program runs without the experiment. See `warpglass doctor`.", error.what());
  }
}

}  // namespace warpglass::collect
