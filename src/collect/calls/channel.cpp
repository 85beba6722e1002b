#include "collect/calls/channel.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "base/error.h"
#include "collect/calls/call_rewriter.h"
#include "format/settings.h"

namespace warpglass::collect {
namespace {

using instrument::Control;
using instrument::HostSide;
using instrument::PageWord;
using instrument::StreamTable;
using instrument::Ticket;

constexpr size_t kStagingBytes = size_t{1} << 20;  // for each thread
constexpr size_t kDefaultBufferBytes = size_t{16} << 20;
constexpr size_t kLastResortBytes = size_t{128} << 10;
constexpr size_t kStepBetweenTiers = 16;
constexpr size_t kControlBytes =
    sizeof(Control) + instrument::kLaunchTickets * sizeof(instrument::LaunchTicket);
constexpr size_t kPageBytes = 4096;
// The program's own allocations must still succeed.
constexpr size_t kTotalMemoryShare = 32;
constexpr size_t kFreeMemoryShare = 8;
// The driver needs memory too, for code and for the stacks of a launch.
constexpr size_t kLeftForDriver = size_t{256} << 20;

static_assert((format::kSmallestBufferKib << 10) / instrument::kFewestPages ==
              instrument::kSmallestPageBytes);

uint32_t choose_buffer_bytes(const cuda::Gpu& gpu, const format::Settings& settings) {
  // A page must have room for all of a warp's counters or stamps.
  const uint32_t least_kib = settings.light || settings.phases ? 2 * format::kSmallestBufferKib : 0;
  const size_t wanted =
      settings.buffer_kib != 0
          ? size_t{std::max(settings.buffer_kib, least_kib)} << 10
          : std::min(kDefaultBufferBytes, gpu.memory_bytes / kTotalMemoryShare / gpu.sm_count);
  const size_t affordable = cuda::free_gpu_memory() / kFreeMemoryShare / gpu.sm_count;
  return static_cast<uint32_t>(
      std::bit_floor(std::min(wanted, std::max(affordable, kLastResortBytes))));
}

CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr memory = 0;
  cuda::check(cuda::driver().cuMemAlloc(&memory, bytes), "get GPU memory for the trace buffers");
  // Probes take an upper address word of 0 to mean that they are off.
  if (memory >> 32 == 0) fail("the driver put the trace buffers below 4 GiB");
  return memory;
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

Channel::Channel(const cuda::Gpu& gpu, const format::Settings& settings, unsigned copying_threads)
    : sm_count_(gpu.sm_count),
      page_bytes_(settings.phases ? instrument::kLargestPageBytes : instrument::kUsualPageBytes),
      may_have_brief_records_(best_probes(settings) == instrument::ProbeKind::kBrief),
      staging_(copying_threads * kStagingBytes),
      selection_counter_(kPageBytes, selection_counter_file()) {
  cuda::check(cuda::driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream");
  const uint32_t largest = choose_buffer_bytes(gpu, settings);
  control_ = allocate(kControlBytes);
  if (largest > kLastResortBytes) add_tier(kLastResortBytes);
  if (largest / kStepBetweenTiers > kLastResortBytes) add_tier(largest / kStepBetweenTiers);
  add_tier(largest);
}

void Channel::add_tier(uint32_t buffer_bytes) {
  using instrument::kLargestPageBytes;
  const uint32_t page_bytes = std::min(page_bytes_, buffer_bytes / instrument::kFewestPages);
  const uint32_t pages = buffer_bytes / page_bytes;
  const size_t host_bytes = sizeof(HostSide) + pages * sizeof(Ticket);
  const size_t bytes = kLargestPageBytes + sm_count_ * (buffer_bytes + sizeof(StreamTable));
  Tier& tier = tiers_.emplace_back(
      Tier{allocate(bytes), bytes, std::make_unique<PinnedMemory>(sm_count_ * host_bytes),
           std::make_unique<PinnedMemory>(sm_count_ * sizeof(StreamTable))});
  const uint64_t first_page = round_up(tier.memory, kLargestPageBytes);
  const uint64_t first_table = first_page + uint64_t{sm_count_} * buffer_bytes;
  for (uint64_t sm = 0; sm < sm_count_; ++sm) {
    auto* const host_side =
        reinterpret_cast<HostSide*>(&tier.host_sides->as<uint8_t>()[sm * host_bytes]);
    tier.buffers.push_back({first_table + sm * sizeof(StreamTable),
                            first_page + sm * buffer_bytes,
                            page_bytes,
                            may_have_brief_records_,
                            host_side,
                            {reinterpret_cast<Ticket*>(host_side + 1), pages}});
  }
}

std::array<uint64_t, instrument::kMaxSms> Channel::streams_of_sms(uint32_t tier) const {
  std::array<uint64_t, instrument::kMaxSms> tables{};
  for (uint32_t sm = 0; sm < tables.size(); ++sm)
    tables[sm] = buffers(tier)[sm % sm_count_].streams;
  return tables;
}

uint32_t Channel::tiers_that_leave(size_t bytes, size_t free) const {
  for (uint32_t kept = tier_count();; free += tiers_[--kept].bytes) {
    if (free >= kLeftForDriver && free - kLeftForDriver >= bytes) return kept;
    if (kept == 1) return free >= bytes ? kept : tier_count();  // or it fails whatever we do
  }
}

void Channel::use_only(uint32_t count) {
  const auto tables = streams_of_sms(count - 1);
  cuda::check(cuda::driver().cuMemcpyHtoDAsync(control_ + offsetof(Control, streams_of_sm),
                                               tables.data(), sizeof tables, stream_),
              "make the trace buffers smaller");
  wait();
}

void Channel::free_tiers_from(uint32_t count) {
  for (; tiers_.size() > count; tiers_.pop_back()) cuda::driver().cuMemFree(tiers_.back().memory);
}

std::span<PageWord> Channel::staging(unsigned thread) const {
  constexpr size_t kWords = kStagingBytes / sizeof(PageWord);
  return staging_.as<PageWord>().subspan(thread * kWords, kWords);
}

void Channel::reset(const format::Selection& selection) {
  constexpr const char* kAction = "set up the trace buffers";
  const auto control = std::make_unique<Control>();
  control->launch_choice = choice_for(selection, Tracing::kOn);
  set_sampling(*control, selection.sample_blocks);
  control->streams_of_sm = streams_of_sms(tier_count() - 1);
  cuda::check(cuda::driver().cuMemsetD8Async(control_, 0, kControlBytes, stream_), kAction);
  cuda::check(
      cuda::driver().cuMemcpyHtoDAsync(control_, control.get(), offsetof(Control, folded), stream_),
      kAction);

  for (const Tier& tier : tiers_) {
    const std::span tables = tier.fetched_streams->as<StreamTable>();
    const std::span host_sides = tier.host_sides->as<uint8_t>();
    for (uint32_t sm = 0; sm < sm_count_; ++sm) {
      const Buffer& buffer = tier.buffers[sm];
      std::ranges::fill(buffer.tickets, Ticket{});
      buffer.host_side->wanted_ticket = buffer.first_ticket() - 1;
      tables[sm] = {
          .host_side = tier.host_sides->on_device() + sm * (host_sides.size() / sm_count_),
          .ticket_mask = buffer.page_count() - 1,
          .next_ticket = buffer.first_ticket(),
          .control = control_};
    }
    cuda::check(cuda::driver().cuMemsetD8Async(tier.memory, 0, tier.bytes, stream_), kAction);
    cuda::check(cuda::driver().cuMemcpyHtoDAsync(tier.buffers[0].streams, tables.data(),
                                                 tables.size_bytes(), stream_),
                kAction);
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

void Channel::set_folded(uint32_t group, uint64_t members) const {
  const CUdeviceptr word = control_ + offsetof(Control, folded) + group * sizeof members;
  cuda::check(cuda::driver().cuMemcpyHtoDAsync(word, &members, sizeof members, stream_),
              "fold a function");
  wait();
}

void Channel::connect(CUdeviceptr control_variable) const {
  cuda::check(
      cuda::driver().cuMemcpyHtoDAsync(control_variable, &control_, sizeof control_, stream_),
      "switch on a module's probes");
  wait();
}

std::span<const StreamTable> Channel::fetch_streams(uint32_t tier) const {
  const PinnedMemory& fetched = *tiers_[tier].fetched_streams;
  start_copy(buffers(tier)[0].streams, fetched.as<PageWord>());
  wait();
  return fetched.as<StreamTable>();
}

void Channel::start_copy(CUdeviceptr from, std::span<PageWord> to) const {
  cuda::check(cuda::driver().cuMemcpyDtoHAsync(to.data(), from, to.size_bytes(), stream_),
              "read the GPU's memory");
}

void Channel::wait() const {
  cuda::check(cuda::driver().cuStreamSynchronize(stream_), "read the GPU's memory");
}

}  // namespace warpglass::collect
