#include "collect/probes/attachment.h"

#include <atomic>

namespace warpglass::collect {
namespace {

constexpr int kNoAttachmentRequest = -1;
std::atomic<int> attachment_request = kNoAttachmentRequest;

}  // namespace

void request_attachment(bool attached) { attachment_request = attached ? 1 : 0; }

std::optional<bool> take_attachment_request() {
  const int request = attachment_request.exchange(kNoAttachmentRequest);
  return request == kNoAttachmentRequest ? std::nullopt : std::optional(request == 1);
}

}  // namespace warpglass::collect
