#include "cuda/nvml.h"

#include <dlfcn.h>

#include <array>

#include "base/error.h"
#include "cuda/library_functions.h"

namespace warpglass::cuda {
namespace {

// Many toolkits are installed without nvml.h, and NVML never changes a function that it has
// released, so the few that are needed are declared here. Each gives 0 for success.
struct NvmlField {
  uint32_t id = 0;
  uint32_t scope = 0;
  int64_t time = 0;
  int64_t latency = 0;
  int type = 0;
  int result = 0;
  uint64_t value = 0;
};
constexpr uint32_t kNvmlInstantPower = 186;
constexpr int kNvmlUnsigned = 1;
constexpr int kNvmlSmClock = 1;
constexpr int kNvmlMemoryClock = 2;
constexpr int kNvmlDieTemperature = 0;
constexpr int kNvmlMissing = 13;  // "function not found"

constexpr auto kNvmlFunctions = std::to_array<std::string_view>(
    {"nvmlDeviceGetClockInfo", "nvmlDeviceGetCurrentClocksEventReasons",
     "nvmlDeviceGetCurrentClocksThrottleReasons", "nvmlDeviceGetEnforcedPowerLimit",
     "nvmlDeviceGetFieldValues", "nvmlDeviceGetHandleByUUID", "nvmlDeviceGetMaxClockInfo",
     "nvmlDeviceGetPowerUsage", "nvmlDeviceGetTemperature", "nvmlDeviceGetTotalEnergyConsumption",
     "nvmlErrorString", "nvmlInit_v2"});

const LibraryFunctions& nvml_functions() {
  static const auto* const functions = [] {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (library == nullptr) fail("the driver's NVML is missing ({})", dlerror());
    return new LibraryFunctions(library, kNvmlFunctions);
  }();
  return *functions;
}

class Nvml {
 public:
  Nvml() { check(call("nvmlInit_v2"), "start"); }

  template <typename... Arguments>
  int call(const char* name, Arguments... arguments) const {
    const auto function = functions_.find<int(Arguments...)>(name);
    return function != nullptr ? function(arguments...) : kNvmlMissing;
  }

  // Of a function whose last parameter is where it puts its answer.
  template <typename T, typename... Arguments>
  std::optional<T> ask(const char* name, Arguments... arguments) const {
    T answer{};
    return call(name, arguments..., &answer) == 0 ? std::optional(answer) : std::nullopt;
  }

  void check(int result, std::string_view action) const {
    if (result == 0) return;
    const auto words = functions_.find<const char*(int)>("nvmlErrorString");
    fail("NVML cannot {} ({})", action, words != nullptr ? words(result) : "no description");
  }

 private:
  const LibraryFunctions& functions_ = nvml_functions();
};

// It is never shut down: the program may use it too, and its threads until the very end.
const Nvml& nvml() {
  static const Nvml library;
  return library;
}

// nvmlDeviceGetPowerUsage gives the mean of the last second on most GPUs since Ampere.
std::optional<uint32_t> power_of(void* device) {
  NvmlField field{kNvmlInstantPower};
  if (nvml().call("nvmlDeviceGetFieldValues", device, 1, &field) == 0 && field.result == 0 &&
      field.type == kNvmlUnsigned) {
    return static_cast<uint32_t>(field.value);
  }
  return nvml().ask<uint32_t>("nvmlDeviceGetPowerUsage", device);
}

}  // namespace

std::string load_nvml() {
  try {
    nvml_functions();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

GpuSensors::GpuSensors(const std::string& uuid) {
  nvml().check(nvml().call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_),
               "find the GPU, which may be a MIG instance");
}

Clocks GpuSensors::clocks() const {
  const auto clock = [&](int which) {
    return nvml().ask<uint32_t>("nvmlDeviceGetClockInfo", device_, which).value_or(0);
  };
  return {clock(kNvmlSmClock), clock(kNvmlMemoryClock)};
}

format::SensorLimits GpuSensors::limits() const {
  return {nvml().ask<uint32_t>("nvmlDeviceGetEnforcedPowerLimit", device_),
          nvml().ask<uint32_t>("nvmlDeviceGetMaxClockInfo", device_, kNvmlSmClock)};
}

format::SensorReading GpuSensors::read() const {
  const Nvml& library = nvml();
  format::SensorReading reading;
  reading.energy_mj = library.ask<uint64_t>("nvmlDeviceGetTotalEnergyConsumption", device_);
  reading.power_mw = power_of(device_);
  reading.celsius = library.ask<uint32_t>("nvmlDeviceGetTemperature", device_, kNvmlDieTemperature);
  const Clocks now = clocks();
  if (now.sm_mhz != 0) reading.sm_mhz = now.sm_mhz;
  if (now.memory_mhz != 0) reading.memory_mhz = now.memory_mhz;
  for (const char* name :
       {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"}) {
    if (!reading.reasons) reading.reasons = library.ask<uint64_t>(name, device_);
  }
  return reading;
}

}  // namespace warpglass::cuda
