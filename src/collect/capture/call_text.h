#pragma once

#include "collect/core/driver_call.h"

namespace warpglass::collect {

// A call as it is entered: "cuMemAlloc(dptr=0x7ffd5e0, bytesize=4096)".
std::string call_text(const DriverCall& call);

}  // namespace warpglass::collect
