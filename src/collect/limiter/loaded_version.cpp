#include "collect/limiter/loaded_version.h"

#include <cmath>

#include "base/error.h"
#include "cuda/more_driver.h"

namespace warpglass::collect::limiter {
namespace {

thread_local bool loading_version = false;

int function_attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  cuda::check(cuda::driver().cuFuncGetAttribute(&value, which, function), "ask about it");
  return value;
}

class TimingEvent {
 public:
  TimingEvent() {
    cuda::check(cuda::driver().cuEventCreate(&event_, CU_EVENT_DEFAULT), "make an event");
  }
  TimingEvent(const TimingEvent&) = delete;
  TimingEvent& operator=(const TimingEvent&) = delete;
  ~TimingEvent() { cuda::driver().cuEventDestroy(event_); }

  void record(CUstream stream) const {
    cuda::check(cuda::driver().cuEventRecord(event_, stream), "record an event");
  }

  [[nodiscard]] uint64_t ns_since(const TimingEvent& earlier) const {
    float milliseconds = 0;
    cuda::check(cuda::more_driver().cuEventSynchronize(event_), "run a version of it");
    cuda::check(cuda::more_driver().cuEventElapsedTime(&milliseconds, earlier.event_, event_),
                "time it");
    return std::max<int64_t>(std::llround(milliseconds * 1e6), 1);
  }

 private:
  CUevent event_ = nullptr;
};

}  // namespace

bool LoadedVersion::is_loading() { return loading_version; }

void LoadedVersion::Unload::operator()(CUmodule module) const {
  cuda::driver().cuModuleUnload(module);
}

LoadedVersion::LoadedVersion(ByteView cubin, const std::string& symbol, CUfunction original,
                             const LaunchCall& launch)
    : launch_(launch) {
  CUmodule module = nullptr;
  loading_version = true;
  CUresult result = cuda::driver().cuModuleLoadData(&module, cubin.data());
  if (result == CUDA_SUCCESS) {
    module_.reset(module);
    result = cuda::driver().cuModuleGetFunction(&function_, module, symbol.c_str());
  }
  loading_version = false;
  cuda::check(result, "load a version of it");

  for (const auto which :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH}) {
    const int wanted = function_attribute(original, which);
    if (wanted == function_attribute(function_, which)) continue;
    cuda::check(cuda::more_driver().cuFuncSetAttribute(function_, which, wanted),
                "copy its attributes");
  }
  if (registers_of(function_) != registers_of(original) ||
      blocks_per_sm(function_, launch) != blocks_per_sm(original, launch)) {
    fail("a copy of it does not get the same registers and occupancy");
  }
}

void LoadedVersion::set_constant(const std::string& name, ByteView value) const {
  CUdeviceptr address = 0;
  size_t size = 0;
  CUstream stream = launch_.config.hStream;
  cuda::check(cuda::driver().cuModuleGetGlobal(&address, &size, module_.get(), name.c_str()),
              "find its __constant__ variables");
  cuda::check(
      cuda::driver().cuMemcpyHtoDAsync(address, value.data(), std::min(size, value.size()), stream),
      "copy its __constant__ variables");
  cuda::check(cuda::driver().cuStreamSynchronize(stream), "copy its __constant__ variables");
}

void LoadedVersion::start() const { cuda::check(launch_like(launch_, function_), "launch it"); }

uint64_t LoadedVersion::time_ns(bool after_warm_up) const {
  const TimingEvent before;
  const TimingEvent after;
  // It leaves the caches as this version does, and hides the host's time for the next launch.
  if (after_warm_up) start();
  before.record(launch_.config.hStream);
  start();
  after.record(launch_.config.hStream);
  return after.ns_since(before);
}

uint32_t registers_of(CUfunction function) {
  return function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
}

uint32_t blocks_per_sm(CUfunction function, const LaunchCall& launch) {
  const CUlaunchConfig& config = launch.config;
  const auto threads = static_cast<int>(config.blockDimX * config.blockDimY * config.blockDimZ);
  int blocks = 0;
  cuda::check(cuda::more_driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                  &blocks, function, threads, config.sharedMemBytes),
              "find its occupancy");
  return blocks;
}

Bytes value_of_constant(CUfunction function, const std::string& name, CUstream stream) {
  CUmodule module = nullptr;
  CUdeviceptr address = 0;
  size_t size = 0;
  cuda::check(cuda::driver().cuFuncGetModule(&module, function), "find its module");
  cuda::check(cuda::driver().cuModuleGetGlobal(&address, &size, module, name.c_str()),
              "find its __constant__ variables");
  Bytes value(size);
  cuda::check(cuda::driver().cuMemcpyDtoHAsync(value.data(), address, size, stream),
              "read its __constant__ variables");
  cuda::check(cuda::driver().cuStreamSynchronize(stream), "read its __constant__ variables");
  return value;
}

}  // namespace warpglass::collect::limiter
