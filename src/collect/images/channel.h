#pragma once

#include <span>

#include "cuda/driver.h"
#include "format/records.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::collect {

enum class Tracing : uint8_t {
  kOff,
  kOn,
  kBypassed,  // launches are not even numbered, so it must begin and end between kernels
};

// Host memory that the GPU can reach. The collector maps it itself, so that it outlives a context
// that is destroyed while a thread of the collector looks at it.
class PinnedMemory {
 public:
  // Shows the file `descriptor`, or new zeroed memory for -1.
  explicit PinnedMemory(size_t size, int descriptor = -1);
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory();

  template <typename T>
  [[nodiscard]] std::span<T> as() const {
    return {static_cast<T*>(memory_), size_ / sizeof(T)};
  }
  [[nodiscard]] CUdeviceptr on_device() const { return on_device_; }

 private:
  size_t size_;
  void* memory_;
  CUdeviceptr on_device_ = 0;
};

// The slots in each ring: as many as were asked for, or else as suit the smallest GPU. The number
// is part of the probes' code, so it is one for the whole process.
uint32_t choose_ring_slots(uint32_t asked_for);

// --launch-skip counts from the next launch on.
void restart_count_of_launches();

// The memory of one context through which records travel: see instrument/calls/channel_layout.h.
// Its GPU memory is freed with the context. All functions need that context to be current.
class Channel {
 public:
  Channel(const cuda::Gpu& gpu, uint32_t ring_slots);

  [[nodiscard]] uint32_t ring_slots() const { return ring_slots_; }
  [[nodiscard]] uint32_t ring_count() const { return ring_count_; }
  [[nodiscard]] size_t ring_bytes() const;
  [[nodiscard]] CUdeviceptr ring(uint32_t index) const;
  // Where the GPU has the address of each SM's ring. Until rings are assigned, SM n has ring n.
  [[nodiscard]] CUdeviceptr ring_table() const;
  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] instrument::HostSide& host_side(uint32_t ring) const;
  [[nodiscard]] std::span<instrument::Record> staging() const;

  // Takes effect at the next reset.
  void assign_rings(std::vector<uint32_t> ring_of_sm) { ring_of_sm_ = std::move(ring_of_sm); }
  // Empties the rings and sets what is traced. No kernel with probes may be running.
  void reset(const format::Selection& selection, instrument::ReaderState state);
  // Launches that start while it is off are neither traced nor counted by --launch-skip.
  void switch_tracing(const format::Selection& selection, Tracing tracing) const;
  // Makes a loaded module's probes write here.
  void connect(CUdeviceptr control_variable) const;

  // How many rings to keep so that the program can allocate `bytes` of the GPU's `free` ones.
  [[nodiscard]] uint32_t rings_that_leave(size_t bytes, size_t free) const;
  // Warps that start from now on use only the first `count` rings.
  void use_only(uint32_t count);
  // Frees the others, which must be empty and out of use. That waits for all kernels.
  void free_rings_from(uint32_t count);

  // Each ring's next unreserved slot.
  [[nodiscard]] std::span<const uint32_t> fetch_heads() const;
  void start_copy(uint32_t index, uint32_t first_slot, std::span<instrument::Record> to) const;
  void wait() const;

 private:
  // Rings that are allocated, and freed, together.
  struct Tier {
    uint32_t first;
    uint32_t count;
    CUdeviceptr memory;
  };

  [[nodiscard]] instrument::LaunchChoice choice_for(const format::Selection& selection,
                                                    Tracing tracing) const;
  [[nodiscard]] std::array<uint64_t, instrument::kMaxSms> rings_of_sms(uint32_t count) const;

  uint32_t ring_slots_;
  uint32_t ring_count_;
  std::vector<uint32_t> ring_of_sm_;
  PinnedMemory host_sides_;
  PinnedMemory staging_;
  PinnedMemory heads_;
  PinnedMemory selection_counter_;
  CUstream stream_ = nullptr;
  CUdeviceptr control_ = 0;
  std::vector<Tier> tiers_;
};

}  // namespace warpglass::collect
