#pragma once

#include <string_view>

namespace warpglass::collect::timeline {

// Of the runtime or the driver: questions that take nanoseconds and never wait. Frameworks ask
// several for each launch, so recording them would cost more than recording the launches.
bool is_trivial_call(std::string_view name);

}  // namespace warpglass::collect::timeline
