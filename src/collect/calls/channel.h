#pragma once

#include <memory>
#include <span>

#include "collect/calls/buffer.h"
#include "cuda/driver.h"
#include "format/records.h"
#include "format/settings.h"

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

// --launch-skip counts from the next launch on.
void restart_count_of_launches();

// The memory of one context through which records travel: see instrument/calls/channel_layout.h.
// Its GPU memory is freed with the context. All functions need that context to be current.
class Channel {
 public:
  // The staging area is for that many threads.
  Channel(const cuda::Gpu& gpu, const format::Settings& settings, unsigned copying_threads);

  // Buffers come in tiers, smallest first, each with one for every SM. Warps use the last tier, and
  // the others are there for when the program needs its memory.
  [[nodiscard]] uint32_t tier_count() const { return static_cast<uint32_t>(tiers_.size()); }
  [[nodiscard]] std::span<const Buffer> buffers(uint32_t tier) const {
    return tiers_[tier].buffers;
  }
  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] std::span<instrument::PageWord> staging(unsigned thread) const;

  // Empties the buffers and sets what is traced. No kernel with probes may be running. Until the
  // buffers have readers, or are abandoned, a traced warp would wait.
  void reset(const format::Selection& selection);
  // Launches that start while it is off are neither traced nor counted by --launch-skip.
  void switch_tracing(const format::Selection& selection, Tracing tracing) const;
  void set_folded(uint32_t group, uint64_t members) const;
  // Makes a loaded module's probes write here.
  void connect(CUdeviceptr control_variable) const;

  // How many tiers to keep so that the program can allocate `bytes` of the GPU's `free` ones.
  [[nodiscard]] uint32_t tiers_that_leave(size_t bytes, size_t free) const;
  // Warps that start from now on use the last of the first `count` tiers.
  void use_only(uint32_t count);
  // Frees the others, which must be empty and out of use. That waits for all kernels.
  void free_tiers_from(uint32_t count);

  // Those of all of the tier's buffers. They last until the next call for that tier.
  [[nodiscard]] std::span<const instrument::StreamTable> fetch_streams(uint32_t tier) const;
  void start_copy(CUdeviceptr from, std::span<instrument::PageWord> to) const;
  void wait() const;

 private:
  struct Tier {
    CUdeviceptr memory;
    size_t bytes;
    std::unique_ptr<PinnedMemory> host_sides;
    std::unique_ptr<PinnedMemory> fetched_streams;
    std::vector<Buffer> buffers;
  };

  void add_tier(uint32_t buffer_bytes);
  [[nodiscard]] instrument::LaunchChoice choice_for(const format::Selection& selection,
                                                    Tracing tracing) const;
  [[nodiscard]] std::array<uint64_t, instrument::kMaxSms> streams_of_sms(uint32_t tier) const;

  uint32_t sm_count_;
  uint32_t page_bytes_;  // in a large buffer
  bool may_have_brief_records_;
  PinnedMemory staging_;
  PinnedMemory selection_counter_;
  CUstream stream_ = nullptr;
  CUdeviceptr control_ = 0;
  std::vector<Tier> tiers_;
};

}  // namespace warpglass::collect
