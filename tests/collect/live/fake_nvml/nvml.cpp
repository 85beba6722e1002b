// An old driver's NVML, with one GPU that has no thermometer.
#include <cstdint>
#include <cstring>

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

static int give(uint32_t* answer, uint32_t value) {
  *answer = value;
  return 0;
}

extern "C" {
int nvmlInit_v2() { return 0; }
const char* nvmlErrorString(int /*result*/) { return "Not Found"; }
int nvmlDeviceGetHandleByUUID(const char* uuid, void** /*device*/) {
  return std::strcmp(uuid, "GPU-0") == 0 ? 0 : kNotFound;
}
int nvmlDeviceGetPowerUsage(void* /*device*/, uint32_t* milliwatts) {
  return give(milliwatts, 250'000);
}
int nvmlDeviceGetClockInfo(void* /*device*/, int which, uint32_t* mhz) {
  return give(mhz, which == 1 ? 1500 : 2600);
}
int nvmlDeviceGetTemperature(void* /*device*/, int /*which*/, uint32_t* /*celsius*/) {
  return kNotSupported;
}
int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, uint64_t* reasons) {
  *reasons = 4;
  return 0;
}
}
