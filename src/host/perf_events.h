#pragma once

#include <linux/perf_event.h>
#include <poll.h>

#include <functional>
#include <optional>

#include "base/bytes.h"
#include "host/system_files.h"

namespace warpglass::host {

// Just off 1 ms, so as not to keep step with a program's own timers.
constexpr uint64_t kSamplePeriodNs = 1'003'009;

struct PerfRecord {
  perf_event_header header;
  ByteView body;  // a sample's starts with what follows its time
  uint32_t pid;
  uint32_t tid;
  uint64_t time_ns;
  uint32_t core;
  bool from_sampler;
};

// Software perf events on each core, which every program that this thread starts from now on
// inherits, with all its threads and children. The kernel copies registers and stack into rings
// that only this process sees, so the program gets no signal, timer or descriptor.
class PerfEvents {
 public:
  // Throws Error with the cause and the remedy.
  PerfEvents();

  [[nodiscard]] bool samples_system_time() const { return with_kernel_; }
  // Each becomes readable when its ring fills up.
  [[nodiscard]] std::vector<pollfd> descriptors() const;
  // Records tell of losses too, but only when another follows. Older kernels give 0 here.
  [[nodiscard]] uint64_t lost(bool of_sampler) const;
  // Shows the records up to now, in the order of their times.
  void drain(const std::function<void(const PerfRecord&)>& visit);

 private:
  struct Ring {
    Descriptor event;
    std::shared_ptr<perf_event_mmap_page> page;
    uint64_t bytes = 0;
    uint32_t core = 0;
    bool is_sampler = false;
    uint64_t head = 0;
    uint64_t tail = 0;
    Bytes wrapped;  // a record that goes round the ring's end

    std::optional<PerfRecord> peek();
  };

  // Gives errno, or 0.
  int open_ring(uint32_t core, bool is_sampler, uint64_t bytes);
  int open_rings(uint64_t sampler_bytes);

  std::vector<Ring> rings_;
  bool with_kernel_ = true;
};

}  // namespace warpglass::host
