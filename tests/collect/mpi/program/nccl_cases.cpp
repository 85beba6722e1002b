// NCCL's ranges on the fake driver: nccl_cases [LIBRARY]. Without the library, it makes them
// itself.
#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstddef>

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>

namespace {

struct Operation {
  uint64_t communicator;
  size_t bytes;
};

bool act_as_nccl() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  const std::array<nvtxPayloadSchemaEntry_t, 2> entries{
      {{0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, "NCCL communicator ID"},
       {0, NVTX_PAYLOAD_ENTRY_TYPE_SIZE, "Message size [bytes]", nullptr, 0,
        offsetof(Operation, bytes)}}};
  const nvtxPayloadSchemaAttr_t schema{.fieldMask = ~uint64_t{0},
                                       .entries = entries.data(),
                                       .numEntries = entries.size(),
                                       .schemaId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 5};
  const Operation operation{0xabc, 4096};
  const nvtxPayloadData_t payload{nvtxPayloadSchemaRegister(domain, &schema), sizeof operation,
                                  &operation};
  nvtxEventAttributes_t event{NVTX_VERSION, sizeof event};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "ncclCommInitRank";
  nvtxDomainRangePushEx(domain, &event);
  nvtxRangePopPayload(domain, &payload, 1);
  event.message.ascii = "ncclAllReduce";
  event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
  event.reserved0 = 1;
  event.payload.ullValue = reinterpret_cast<uintptr_t>(&payload);
  nvtxDomainRangePushEx(domain, &event);
  nvtxDomainRangePop(domain);
  return true;
}

}  // namespace
#else
static bool act_as_nccl() { return false; }
#endif

// The status 77 says that the library or the header is missing.
int main(int count, char** arguments) {
  constexpr int kFloat32 = 7;
  cuInit(0);
  if (count == 1) return act_as_nccl() ? 0 : 77;
  void* const library = dlopen(arguments[1], RTLD_LAZY);
  if (library == nullptr) return 77;
  // It makes its range before it refuses the missing communicator.
  reinterpret_cast<int (*)(void*, void*, size_t, int, int, void*, void*)>(
      dlsym(library, "ncclAllReduce"))(nullptr, nullptr, 1000, kFloat32, 0, nullptr, nullptr);
  return 0;
}
