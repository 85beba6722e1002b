#include "collect/timeline/start.h"

#include <utility>

#include "collect/core/guest.h"
#include "collect/timeline/nvtx_calls.h"
#include "collect/timeline/sudden_end.h"
#include "collect/timeline/timeline_mode.h"

namespace warpglass::collect::timeline {
namespace {

TimelineMode* the_recorder = nullptr;

void finish_timeline() {
  if (is_in_nvtx_call()) return;  // it may hold a lock that finishing needs
  as_guest([] { the_recorder->finish(); });
}

void CUPTIAPI on_timeline_callback(void* /*unused*/, CUpti_CallbackDomain domain,
                                   CUpti_CallbackId id, const void* data) {
  as_guest([&] {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      the_recorder->on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      the_recorder->on_call(id, *static_cast<const CUpti_CallbackData*>(data));
    }
  });
}

}  // namespace

void start_timeline(const format::Settings& settings) {
  auto* recording = new Recording(settings.profile, settings.selection, settings.task);
  try {
    the_recorder = new TimelineMode(settings, *recording, on_timeline_callback);
    the_recorder->begin(finish_timeline);
  } catch (const Error& error) {
    NvtxLog::of_process().keep_nothing();
    recording->write(
        format::Loss{format::Loss::Kind::kPartUnavailable, "the timeline", error.what()});
    recording->finish();
    fail("{}.\n  The program runs unrecorded. See `warpglass doctor`.", error.what());
  }
  delay_sudden_end([] { the_recorder->wake(); });
  on_stream_named([](CUstream stream, std::string name) {
    as_guest([&] { the_recorder->name_stream(stream, std::move(name)); });
  });
}

}  // namespace warpglass::collect::timeline
