#pragma once

#include "collect/core/nvtx_table.h"

namespace warpglass::collect {

// Makes one copy of NVTX call NvtxLog::of_process(). Gives whether it could.
bool receive_nvtx_calls(NvtxGetExportTableFunc_t find_table);

// Whether this thread is within an NVTX call, as a signal handler that calls exit() may be.
bool is_in_nvtx_call();

}  // namespace warpglass::collect
