#include "host/perf_events.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <queue>

#include "base/error.h"

namespace warpglass::host {
namespace {

constexpr uint64_t kRingHeaderBytes = 4096;
constexpr uint64_t kLargestRingBytes = 8 << 20;
constexpr uint64_t kSmallestRingBytes = 256 << 10;  // what any user may lock, with the other ring
constexpr uint64_t kAllRingsBytes = 64 << 20;
// The most that the kernel takes. It copies no further than the stack's end.
constexpr uint32_t kStackCopyBytes = 65528;
// rax to rip and r8 to r15, without the flags and the segment registers.
constexpr uint64_t kSampledRegisters = 0xff01ff;
// The process, the thread and the time.
constexpr size_t kIdBytes = 16;
constexpr uint64_t kReadLost = 16;  // PERF_FORMAT_LOST, from Linux 6.0 on
constexpr int kCannotLock = -1;

perf_event_attr event_attributes(bool is_sampler, bool with_kernel, uint64_t ring_bytes) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = is_sampler ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
  event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  event.disabled = event.inherit = event.enable_on_exec = 1;
  event.exclude_kernel = with_kernel ? 0 : 1;
  event.exclude_hv = event.sample_id_all = event.use_clockid = event.watermark = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.wakeup_watermark = ring_bytes / 4;
  if (is_sampler) {
    event.sample_period = kSamplePeriodNs;
    event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event.sample_regs_user = kSampledRegisters;
    event.sample_stack_user = kStackCopyBytes;
  } else {
    event.mmap = event.comm = event.comm_exec = event.task = event.context_switch = 1;
  }
  return event;
}

std::string refusal_text(int error) {
  if (error == kCannotLock) {
    return "the limit on locked memory leaves no room for their buffers. Raise `ulimit -l`, or "
           "kernel.perf_event_mlock_kb.";
  }
  if (error == EMFILE) return "they need two open files for each core. Raise `ulimit -n`.";
  const std::string cause = fmt::format("perf_event_open: {}", std::strerror(error));
  const std::string setting = read_proc_file("/proc/sys/kernel/perf_event_paranoid");
  const long level = std::strtol(setting.c_str(), nullptr, 10);
  if (error == EACCES && level > 2) {
    return fmt::format(
        "kernel.perf_event_paranoid is {}. Allow them with `sudo sysctl "
        "kernel.perf_event_paranoid=2`, or 1 to sample system time too.",
        level);
  }
  if (error == EPERM || error == EACCES) {
    return fmt::format(
        "a seccomp filter or a security module refuses them ({}). Start a container with "
        "`--cap-add PERFMON`, or allow perf_event_open in its filter.",
        cause);
  }
  return fmt::format(
      "this kernel or sandbox has none ({}), as under gVisor. Use another container runtime.",
      cause);
}

}  // namespace

PerfEvents::PerfEvents() {
  const auto cores = static_cast<uint64_t>(sysconf(_SC_NPROCESSORS_CONF));
  uint64_t bytes =
      std::clamp(std::bit_floor(kAllRingsBytes / cores), 4 * kSmallestRingBytes, kLargestRingBytes);
  while (const int error = open_rings(bytes)) {
    if (error == kCannotLock && bytes > kSmallestRingBytes) {
      bytes /= 2;
    } else if (error == kCannotLock || !std::exchange(with_kernel_, false)) {
      throw Error(refusal_text(error));
    }
  }
}

int PerfEvents::open_ring(uint32_t core, bool is_sampler, uint64_t bytes) {
  perf_event_attr attributes = event_attributes(is_sampler, with_kernel_, bytes);
  const auto open_with = [&](uint64_t read_format) {
    attributes.read_format = read_format;
    return Descriptor(static_cast<int>(
        syscall(SYS_perf_event_open, &attributes, 0, core, -1, PERF_FLAG_FD_CLOEXEC)));
  };
  Descriptor event = open_with(kReadLost);
  if (event.get() < 0 && errno == EINVAL) event = open_with(0);
  if (event.get() < 0) return errno;
  auto page =
      std::static_pointer_cast<perf_event_mmap_page>(map_shared(event, kRingHeaderBytes + bytes));
  if (!page) return kCannotLock;
  rings_.push_back({std::move(event), std::move(page), bytes, core, is_sampler});
  return 0;
}

// Samples are large, so they have rings of their own, and never push the other records out.
int PerfEvents::open_rings(uint64_t sampler_bytes) {
  rings_.clear();
  for (uint32_t core = 0; core < sysconf(_SC_NPROCESSORS_CONF); ++core) {
    int error = open_ring(core, true, sampler_bytes);
    if (error == 0) error = open_ring(core, false, sampler_bytes / 4);
    const bool is_offline = !rings_.empty() && (error == ENODEV || error == EINVAL);
    if (error != 0 && !is_offline) return error;
  }
  return 0;
}

std::vector<pollfd> PerfEvents::descriptors() const {
  std::vector<pollfd> list;
  list.reserve(rings_.size());
  for (const Ring& ring : rings_) list.push_back({ring.event.get(), POLLIN, 0});
  return list;
}

uint64_t PerfEvents::lost(bool of_sampler) const {
  uint64_t total = 0;
  for (const Ring& ring : rings_) {
    std::array<uint64_t, 2> count_and_lost{};
    if (ring.is_sampler == of_sampler &&
        read(ring.event.get(), count_and_lost.data(), sizeof count_and_lost) > 0) {
      total += count_and_lost[1];
    }
  }
  return total;
}

std::optional<PerfRecord> PerfEvents::Ring::peek() {
  if (tail >= head) return std::nullopt;
  const ByteView data(reinterpret_cast<const uint8_t*>(page.get()) + kRingHeaderBytes, bytes);
  const uint64_t start = tail % bytes;
  const auto header = load<perf_event_header>(data, start);
  ByteView whole = data.subspan(start, std::min<uint64_t>(header.size, bytes - start));
  if (whole.size() < header.size) {
    wrapped.assign(whole.begin(), whole.end());
    append_bytes(wrapped, data.first(header.size - whole.size()));
    whole = wrapped;
  }
  const bool is_sample = header.type == PERF_RECORD_SAMPLE;
  const ByteView id = slice(whole, is_sample ? sizeof header : whole.size() - kIdBytes, kIdBytes);
  return PerfRecord{header,
                    whole.subspan(sizeof header + (is_sample ? kIdBytes : 0)),
                    load<uint32_t>(id, 0),
                    load<uint32_t>(id, 4),
                    load<uint64_t>(id, 8),
                    core,
                    is_sampler};
}

void PerfEvents::drain(const std::function<void(const PerfRecord&)>& visit) {
  // What led to a record from before this time, such as the mapping of its code, is in the rings.
  const uint64_t horizon_ns = clock_ns();
  const auto later = [](const auto& a, const auto& b) { return a.first.time_ns > b.first.time_ns; };
  using Next = std::pair<PerfRecord, Ring*>;
  std::priority_queue<Next, std::vector<Next>, decltype(later)> next;
  const auto offer = [&](Ring& ring) {
    const std::optional<PerfRecord> record = ring.peek();
    if (record && record->time_ns < horizon_ns) next.emplace(*record, &ring);
  };
  for (Ring& ring : rings_) {
    ring.head = __atomic_load_n(&ring.page->data_head, __ATOMIC_ACQUIRE);
    offer(ring);
  }
  while (!next.empty()) {
    const auto [record, ring] = next.top();
    next.pop();
    visit(record);
    ring->tail += record.header.size;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
    offer(*ring);
  }
}

}  // namespace warpglass::host
