#pragma once

#include <string_view>

// The calls of the runtime and the driver, known by their names, since each release adds some.
namespace warpglass::collect::timeline {

// Questions that take nanoseconds and never wait. Frameworks ask several for each launch, so
// recording them would cost more than recording the launches.
bool is_trivial_call(std::string_view name);

// These are about the driver's calls.
bool is_launch_call(std::string_view name);
bool puts_work_on_gpu(std::string_view name);
bool may_make_context(std::string_view name);
bool may_unload_code(std::string_view name);

}  // namespace warpglass::collect::timeline
