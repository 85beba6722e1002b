#include "collect/probes/attachment.h"

#include <atomic>

#include "format/settings.h"

namespace warpglass::collect {
namespace {

constexpr int kNoAttachmentRequest = -1;
std::atomic<int> attachment_request = kNoAttachmentRequest;

bool is_recorded_with_probes() {
  try {
    return format::Settings::from_environment().task == format::Task::kProbes;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

void request_attachment(bool attached) { attachment_request = attached ? 1 : 0; }

std::optional<bool> take_attachment_request() {
  const int request = attachment_request.exchange(kNoAttachmentRequest);
  return request == kNoAttachmentRequest ? std::nullopt : std::optional(request == 1);
}

}  // namespace warpglass::collect

int warpglass_set_attached(int attached) {
  static const bool has_probes = warpglass::collect::is_recorded_with_probes();
  if (!has_probes) return -1;
  warpglass::collect::request_attachment(attached != 0);
  return 0;
}
