#pragma once

#include "collect/core/nvtx_log.h"
#include "collect/core/nvtx_table.h"

// NVTX's extension for payloads. NCCL gives the size and the communicator of each call in one.
namespace warpglass::collect {

// Takes the nvtxExtModuleInfo_t of one copy of NVTX. Gives false for any other extension.
bool receive_nvtx_payloads(const void* module_info);

// It is empty unless the event is NCCL's.
Exchange exchange_in(const NvtxDomain* domain, const nvtxEventAttributes_t& event);

}  // namespace warpglass::collect
