// The collector's entry point. The driver calls it from cuInit when CUDA_INJECTION64_PATH names it.
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "collect/collector.h"
#include "collect/cupti_library.h"

namespace warpglass::collect {
namespace {

// It is never destroyed: the program's other threads may use the driver until the very end.
Collector* collector = nullptr;
pid_t owner = 0;

// Runs the collector's work on a thread of the program. A forked child has none of the collector's
// threads, and must not write to its parent's file.
template <typename Work>
void as_guest(Work work) noexcept {
  if (inside_collector || getpid() != owner) return;
  inside_collector = true;
  const int program_errno = errno;
  try {
    work();
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
  errno = program_errno;
  inside_collector = false;
}

void pause_at_exit() {
  as_guest([] { collector->pause(); });
}

void finish_at_exit() {
  as_guest([] { collector->finish(); });
}

void CUPTIAPI on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    return as_guest([&] {
      // Handlers run last to first, so this one runs while all that the context needs is there.
      if (collector->on_call(id, *static_cast<const CUpti_CallbackData*>(data))) {
        std::atexit(pause_at_exit);
      }
    });
  }
  const auto& resource = *static_cast<const CUpti_ResourceData*>(data);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    on_module_loaded(*static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor));
  } else {
    as_guest([&] { collector->on_context_ending(resource.context); });
  }
}

void start() {
  collector = new Collector(Settings::from_environment());
  std::atexit(finish_at_exit);
  try {
    Cupti cupti;
    cupti.subscribe(on_callback);
    cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    cupti.enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    for (const CUpti_CallbackId call : Collector::watched_calls()) {
      cupti.enable(CUPTI_CB_DOMAIN_DRIVER_API, call);
    }
  } catch (const Error& error) {
    collector->recording().write(
        format::Loss{format::Loss::Kind::kContextNotTraced, "every GPU", error.what()});
    fail("{}.\n  The program runs untraced. See `warpglass doctor`.", error.what());
  }
}

}  // namespace
}  // namespace warpglass::collect

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  namespace collect = warpglass::collect;
  if (collect::owner != 0) return 1;
  collect::owner = getpid();
  collect::as_guest(collect::start);
  return 1;
}
