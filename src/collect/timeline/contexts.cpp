#include "collect/timeline/contexts.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "cuda/driver.h"

namespace warpglass::collect::timeline {
namespace {

constexpr std::chrono::seconds kLongestWaitAtExit{1};

format::timeline::Gpu gpu_record(uint32_t id) {
  const cuda::Gpu gpu = cuda::describe_gpu(static_cast<CUdevice>(id));
  return {id, gpu.name, cuda::uuid_of(gpu.device), gpu.sm, gpu.sm_count, gpu.memory_bytes};
}

format::timeline::GpuSpeed speed_record(uint32_t id) {
  const auto attribute = [id](CUdevice_attribute which) {
    int value = 0;
    cuda::driver().cuDeviceGetAttribute(&value, which, static_cast<CUdevice>(id));
    return static_cast<uint32_t>(value);
  };
  // Memory moves data twice in each of its cycles.
  const uint64_t transfers_per_s =
      uint64_t{2000} * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  return {id, attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          transfers_per_s * attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8};
}

}  // namespace

void Contexts::add(CUcontext context, uint32_t gpu) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({context, gpu, static_cast<uint32_t>(gettid())});
}

bool Contexts::remove(CUcontext context) {
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(entries_, context, &Entry::context);
  if (entry == entries_.end()) return false;
  const bool was_given = entry->maker == 0;
  entries_.erase(entry);
  return was_given;
}

std::vector<Contexts::Entry> Contexts::take_new(Names& names) {
  std::vector<Entry> made;
  std::vector<uint32_t> new_gpus;
  {
    const std::lock_guard lock(mutex_);
    for (Entry& entry : entries_) {
      if (entry.maker != static_cast<uint32_t>(gettid())) continue;
      entry.maker = 0;
      made.push_back(entry);
      if (described_.insert(entry.gpu).second) new_gpus.push_back(entry.gpu);
    }
  }
  for (const uint32_t gpu : new_gpus) names.add_gpu(gpu_record(gpu), speed_record(gpu));
  return made;
}

bool Contexts::any() {
  const std::lock_guard lock(mutex_);
  return !described_.empty();
}

void Contexts::let_work_end() {
  std::unique_lock lock(mutex_);
  const std::vector<Entry> living = entries_;
  lock.unlock();
  for (const Entry& entry : living) {
    try {
      const cuda::ContextScope scope(entry.context);
      cuda::finishes_within(entry.context, kLongestWaitAtExit);
    } catch (const Error&) {
      // The context has faulted or is going, so nothing runs there.
    }
  }
}

}  // namespace warpglass::collect::timeline
