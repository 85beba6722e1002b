#include "collect/timeline/trivial_calls.h"

#include "collect/core/driver_call.h"

namespace warpglass::collect::timeline {

bool is_trivial_call(std::string_view name) {
  // The runtime's name is cudaX where the driver's is cuX.
  if (name.starts_with("__cuda")) return true;
  name.remove_prefix(name.starts_with("cuda") ? 4 : std::min<size_t>(2, name.size()));
  return name == "GetDevice" || name == "SetDevice" ||
         is_call_among(name, {"GetLastError",
                              "PeekAtLastError",
                              "GetError",
                              "GetDeviceCount",
                              "GetProcAddress",
                              "GetDriverEntryPoint",
                              "GetExportTable",
                              "DriverGetVersion",
                              "RuntimeGetVersion",
                              "DeviceGet",
                              "DevicePrimaryCtxGetState",
                              "CtxGet",
                              "CtxSetCurrent",
                              "CtxPushCurrent",
                              "CtxPopCurrent",
                              "StreamIsCapturing",
                              "StreamGet",
                              "ThreadExchangeStreamCaptureMode",
                              "PointerGetAttribute",
                              "FuncGet",
                              "KernelGet",
                              "Occupancy",
                              "TensorMapEncode",
                              "ModuleGetLoadingMode",
                              "DeviceTotalMem",
                              "GetFuncBySymbol",
                              "Profiler"});
}

}  // namespace warpglass::collect::timeline
