#include "collect/images/channel.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "base/error.h"
#include "format/settings.h"

namespace warpglass::collect {
namespace {

using instrument::Control;
using instrument::HostSide;
using instrument::Record;
using instrument::RingHeader;

constexpr size_t kStagingBytes = size_t{32} << 20;
constexpr size_t kControlBytes =
    sizeof(Control) + instrument::kLaunchTickets * sizeof(instrument::LaunchTicket);
constexpr size_t kPageBytes = 4096;
// The program's own allocations must still succeed.
constexpr size_t kTotalMemoryShare = 32;
constexpr size_t kFreeMemoryShare = 8;
// The driver needs memory too, for code and for the stacks of a launch.
constexpr size_t kLeftForDriver = size_t{256} << 20;

// One ring for each SM, or fewer, shared by several SMs, where memory is short.
uint32_t choose_ring_count(const cuda::Gpu& gpu, uint32_t ring_slots) {
  const size_t affordable =
      cuda::free_gpu_memory() / kFreeMemoryShare / (ring_slots * sizeof(Record));
  return static_cast<uint32_t>(std::clamp<size_t>(affordable, 1, gpu.sm_count));
}

// One page for the whole process. Memory can be pinned only once, so each context maps it anew.
int selection_counter_file() {
  static const int descriptor = [] {
    const int file = memfd_create("warpglass-launches", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, kPageBytes) != 0) {
      fail("cannot make shared memory: {}", system_error_text());
    }
    return file;
  }();
  return descriptor;
}

void set_sampling(Control& control, uint32_t one_in) {
  control.sample_shift = static_cast<uint32_t>(std::countr_zero(one_in));
  control.sample_limit = UINT32_MAX / one_in;
  const uint32_t odd = one_in >> control.sample_shift;
  control.sample_inverse = odd;
  // Newton's method doubles the number of right bits, from three.
  for (int i = 0; i < 4; ++i) control.sample_inverse *= 2 - odd * control.sample_inverse;
}

}  // namespace

uint32_t choose_ring_slots(uint32_t asked_for) {
  if (asked_for != 0) return asked_for;
  size_t slots = instrument::kDefaultRingSlots;
  for (const cuda::Gpu& gpu : cuda::all_gpus()) {
    slots = std::min(slots, gpu.memory_bytes / kTotalMemoryShare / gpu.sm_count / sizeof(Record));
  }
  return std::max(std::bit_floor(static_cast<uint32_t>(slots)), format::kSmallestRingSlots);
}

void restart_count_of_launches() {
  const uint32_t zero = 0;
  if (pwrite(selection_counter_file(), &zero, sizeof zero, 0) < 0)
    fail("cannot write to shared memory: {}", system_error_text());
}

PinnedMemory::PinnedMemory(size_t size, int descriptor)
    : size_(size),
      memory_(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                   descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, descriptor, 0)) {
  if (memory_ == MAP_FAILED) fail("cannot get {} bytes of memory: {}", size, system_error_text());
  madvise(memory_, size, MADV_HUGEPAGE);
  madvise(memory_, size, MADV_DONTFORK);
  cuda::check(cuda::driver().cuMemHostRegister(memory_, size, CU_MEMHOSTREGISTER_DEVICEMAP),
              "pin memory");
  cuda::check(cuda::driver().cuMemHostGetDevicePointer(&on_device_, memory_, 0),
              "map pinned memory");
}

PinnedMemory::~PinnedMemory() {
  // After a failure the pages may still be pinned, so their addresses stay reserved.
  madvise(memory_, size_, MADV_DONTNEED);
}

Channel::Channel(const cuda::Gpu& gpu, uint32_t ring_slots)
    : ring_slots_(ring_slots),
      ring_count_(choose_ring_count(gpu, ring_slots)),
      host_sides_(ring_count_ * sizeof(HostSide)),
      staging_(std::min(kStagingBytes, size_t{ring_count_} * ring_slots * sizeof(Record))),
      heads_(ring_count_ * sizeof(uint32_t)),
      selection_counter_(kPageBytes, selection_counter_file()) {
  cuda::check(cuda::driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream");
  constexpr const char* kAction = "get GPU memory for the trace buffers";
  cuda::check(cuda::driver().cuMemAlloc(&control_, kControlBytes), kAction);
  uint32_t first = 0;
  for (const uint32_t end : {1U, std::min(8U, ring_count_), ring_count_}) {
    if (end == first) continue;
    Tier& tier = tiers_.emplace_back(Tier{first, end - first});
    cuda::check(cuda::driver().cuMemAlloc(&tier.memory, tier.count * ring_bytes()), kAction);
    first = end;
  }
  // Probes take an upper address word of 0 to mean that they are off.
  if (control_ >> 32 == 0 || std::ranges::min(tiers_, {}, &Tier::memory).memory >> 32 == 0)
    fail("the driver put the trace buffers below 4 GiB");
}

size_t Channel::ring_bytes() const { return sizeof(RingHeader) + ring_slots_ * sizeof(Record); }

CUdeviceptr Channel::ring(uint32_t index) const {
  const Tier& tier = *std::prev(std::ranges::upper_bound(tiers_, index, {}, &Tier::first));
  return tier.memory + (index - tier.first) * ring_bytes();
}

CUdeviceptr Channel::ring_table() const { return control_ + offsetof(Control, ring_of_sm); }

std::array<uint64_t, instrument::kMaxSms> Channel::rings_of_sms(uint32_t count) const {
  std::array<uint64_t, instrument::kMaxSms> rings{};
  for (uint32_t sm = 0; sm < rings.size(); ++sm) {
    rings[sm] = ring((sm < ring_of_sm_.size() ? ring_of_sm_[sm] : sm) % count);
  }
  return rings;
}

uint32_t Channel::rings_that_leave(size_t bytes, size_t free) const {
  for (size_t tier = tiers_.size() - 1;; free += tiers_[tier--].count * ring_bytes()) {
    const uint32_t kept = tiers_[tier].first + tiers_[tier].count;
    if (free >= kLeftForDriver && free - kLeftForDriver >= bytes) return kept;
    if (tier == 0) return free >= bytes ? kept : ring_count_;  // or it fails whatever we do
  }
}

void Channel::use_only(uint32_t count) {
  const auto rings = rings_of_sms(count);
  cuda::check(cuda::driver().cuMemcpyHtoDAsync(ring_table(), rings.data(), sizeof rings, stream_),
              "make the trace buffers smaller");
  wait();
}

void Channel::free_rings_from(uint32_t count) {
  ring_count_ = count;
  for (; tiers_.back().first >= count; tiers_.pop_back())
    cuda::driver().cuMemFree(tiers_.back().memory);
}

HostSide& Channel::host_side(uint32_t ring) const { return host_sides_.as<HostSide>()[ring]; }

std::span<Record> Channel::staging() const { return staging_.as<Record>(); }

void Channel::reset(const format::Selection& selection, instrument::ReaderState state) {
  constexpr const char* kAction = "set up the trace buffers";
  // Counting starts in lap 1, so that zeroed memory holds no record.
  std::vector<RingHeader> headers(ring_count_);
  for (uint32_t i = 0; i < ring_count_; ++i) {
    host_side(i).consumed = ring_slots_;
    host_side(i).state = state;
    headers[i] = {.head = ring_slots_,
                  .limit = 2 * ring_slots_ - instrument::kWarpStartSlots,
                  .host_side = host_sides_.on_device() + i * sizeof(HostSide)};
  }

  const auto control = std::make_unique<Control>();
  control->launch_choice = choice_for(selection, Tracing::kOn);
  set_sampling(*control, selection.sample_blocks);
  control->ring_of_sm = rings_of_sms(ring_count_);

  cuda::check(cuda::driver().cuMemsetD8Async(control_, 0, kControlBytes, stream_), kAction);
  cuda::check(cuda::driver().cuMemcpyHtoDAsync(control_, control.get(), sizeof(Control), stream_),
              kAction);
  for (const Tier& tier : tiers_) {
    cuda::check(cuda::driver().cuMemsetD8Async(tier.memory, 0, tier.count * ring_bytes(), stream_),
                kAction);
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                             .srcHost = &headers[tier.first],
                             .srcPitch = sizeof(RingHeader),
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = tier.memory,
                             .dstPitch = ring_bytes(),
                             .WidthInBytes = sizeof(RingHeader),
                             .Height = tier.count};
    cuda::check(cuda::driver().cuMemcpy2DAsync(&copy, stream_), kAction);
  }
  wait();
}

// The launches of a process are counted in one place only if that is needed, since it is slower.
instrument::LaunchChoice Channel::choice_for(const format::Selection& selection,
                                             Tracing tracing) const {
  const CUdeviceptr own_counter = control_ + offsetof(Control, own_selection_counter);
  if (tracing != Tracing::kOn) return {tracing == Tracing::kOff ? own_counter : 0, 0, 0};
  return {selection.counts_launches() ? selection_counter_.on_device() : own_counter,
          selection.launch_skip,
          std::min(selection.launch_count - 1, ~selection.launch_skip - 1) + 1};
}

void Channel::switch_tracing(const format::Selection& selection, Tracing tracing) const {
  const instrument::LaunchChoice choice = choice_for(selection, tracing);
  cuda::check(cuda::driver().cuMemcpyHtoDAsync(control_, &choice, sizeof choice, stream_),
              "switch the tracing of launches");
  wait();
}

void Channel::connect(CUdeviceptr control_variable) const {
  cuda::check(
      cuda::driver().cuMemcpyHtoDAsync(control_variable, &control_, sizeof control_, stream_),
      "switch on a module's probes");
  wait();
}

std::span<const uint32_t> Channel::fetch_heads() const {
  for (const Tier& tier : tiers_) {
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = tier.memory + offsetof(RingHeader, head),
                             .srcPitch = ring_bytes(),
                             .dstMemoryType = CU_MEMORYTYPE_HOST,
                             .dstHost = &heads_.as<uint32_t>()[tier.first],
                             .dstPitch = sizeof(uint32_t),
                             .WidthInBytes = sizeof(uint32_t),
                             .Height = tier.count};
    cuda::check(cuda::driver().cuMemcpy2DAsync(&copy, stream_), "read the GPU's memory");
  }
  wait();
  return heads_.as<uint32_t>().first(ring_count_);
}

void Channel::start_copy(uint32_t index, uint32_t first_slot, std::span<Record> to) const {
  while (!to.empty()) {
    const uint32_t position = first_slot % ring_slots_;
    const size_t count = std::min<size_t>(to.size(), ring_slots_ - position);
    const CUdeviceptr from = ring(index) + sizeof(RingHeader) + position * sizeof(Record);
    cuda::check(cuda::driver().cuMemcpyDtoHAsync(to.data(), from, count * sizeof(Record), stream_),
                "read the GPU's memory");
    to = to.subspan(count);
    first_slot += static_cast<uint32_t>(count);
  }
}

void Channel::wait() const {
  cuda::check(cuda::driver().cuStreamSynchronize(stream_), "read the GPU's memory");
}

}  // namespace warpglass::collect
