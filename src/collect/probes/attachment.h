#pragma once

#include <optional>

namespace warpglass::collect {

// The latest wish to attach or detach the probes, from the program or from another terminal. Any
// thread may use these, even before the collector has started.
void request_attachment(bool attached);
// Nothing if there was none since the last call.
std::optional<bool> take_attachment_request();

}  // namespace warpglass::collect
