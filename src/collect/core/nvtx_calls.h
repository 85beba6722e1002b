#pragma once

#include "collect/core/nvtx_table.h"

namespace warpglass::collect {

// Makes one copy of NVTX call NvtxLog::of_process(). Gives whether it could.
bool receive_nvtx_calls(NvtxGetExportTableFunc_t find_table);

}  // namespace warpglass::collect
