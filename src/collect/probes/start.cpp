#include "collect/probes/start.h"

#include <cstdlib>

#include "collect/core/guest.h"
#include "collect/probes/probes_mode.h"
#include "cuda/cupti_library.h"

namespace warpglass::collect {
namespace {

// It is never destroyed: the program's other threads may use the driver until the very end.
ProbesMode* probes_mode = nullptr;

void CUPTIAPI on_probing_callback(void* /*unused*/, CUpti_CallbackDomain domain,
                                  CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    return as_guest(
        [&] { probes_mode->on_call(id, *static_cast<const CUpti_CallbackData*>(data)); });
  }
  const auto& resource = *static_cast<const CUpti_ResourceData*>(data);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    on_module_loaded(resource);
  } else {
    as_guest([&] { probes_mode->on_context_ending(resource.context); });
  }
}

}  // namespace

void start_probing(format::Settings settings) {
  probes_mode = new ProbesMode(std::move(settings));
  std::atexit([] { as_guest([] { probes_mode->finish(); }); });
  try {
    cuda::Cupti cupti;
    cupti.subscribe(on_probing_callback,
                    [](auto& cause) { probes_mode->recording().note_stop(cause); });
    for (const CUpti_CallbackId event :
         {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
      cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, event);
    }
    for (const CUpti_CallbackId call : ProbesMode::watched_calls(cupti))
      cupti.enable(CUPTI_CB_DOMAIN_DRIVER_API, call);
  } catch (const Error& error) {
    probes_mode->recording().write(
        format::Loss{format::Loss::Kind::kProbesUnavailable, "every GPU", error.what()});
    fail("{}.\n  The program runs without probes. See `warpglass doctor`.", error.what());
  }
  start_collector_thread([] { probes_mode->keep_watch(); }).detach();
}

}  // namespace warpglass::collect
