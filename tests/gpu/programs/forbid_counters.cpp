// For LD_PRELOAD: gives a process the answers of a driver that keeps counters for administrators,
// whatever the machine allows. CUPTI and the driver's library stay the real ones.
#include <linux/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdint>

namespace {

// These numbers are from NVIDIA's open kernel modules.
constexpr unsigned kDriverType = 'F';
constexpr unsigned kControl = 0x2a;
constexpr unsigned kAllocate = 0x2b;
constexpr uint32_t kReserveCounters = 0x20802093;
constexpr uint32_t kInsufficientPermissions = 0x1b;

bool is_profiler_class(uint32_t object_class) {
  return object_class == 0x90cc || object_class == 0xb1cc || object_class == 0xb2cc;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int ioctl(int file, unsigned long request,
                                                            ...) noexcept {
  va_list rest;
  va_start(rest, request);
  auto* const words = va_arg(rest, uint32_t*);
  va_end(rest);
  const unsigned action = _IOC_TYPE(request) == kDriverType ? _IOC_NR(request) : 0;
  if (action == kAllocate && is_profiler_class(words[3])) {
    constexpr size_t kLongForm = 48;
    words[_IOC_SIZE(request) == kLongForm ? 10 : 7] = kInsufficientPermissions;
    return 0;
  }
  if (action == kControl && words[2] == kReserveCounters) {
    words[7] = kInsufficientPermissions;
    return 0;
  }
  return static_cast<int>(syscall(SYS_ioctl, file, request, words));
}
