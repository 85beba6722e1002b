#include "collect/timeline/api_calls.h"

#include "collect/core/call_parameters.h"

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

bool is_launch_call(std::string_view name) {
  return name != "cuLaunchHostFunc" && is_call_among(name, {"cuLaunch", "cuGraphLaunch"});
}

bool puts_work_on_gpu(std::string_view name) {
  return is_launch_call(name) || is_call_among(name, {"cuMemcpy", "cuMemset"});
}

bool may_make_context(std::string_view name) {
  return is_call_among(name, {"cuCtxCreate", "cuDevicePrimaryCtxRetain", "cuGreenCtxCreate"});
}

bool may_unload_code(std::string_view name) {
  return is_call_among(name, {"cuModuleUnload", "cuLibraryUnload", "cuCtxDestroy", "cuCtxDetach",
                              "cuDevicePrimaryCtxRe", "cuGreenCtxDestroy"}) &&
         !may_make_context(name);
}

}  // namespace warpglass::collect::timeline
