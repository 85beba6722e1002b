#pragma once

#include <optional>

#include "collect/core/worker_pool.h"
#include "collect/memory/memory_copy.h"
#include "collect/memory/survey.h"
#include "format/capture/capture_file.h"

namespace warpglass::collect {

// What capturing keeps in each context.
struct CaptureTools {
  CUstream stream = nullptr;
  MemorySurvey survey{stream};
};

// The memory that a launch can reach, as it was before the launch. Most of it is copied within the
// GPU, which costs so little that a launch can be timed before it is chosen. The context must be
// current and idle, and the program's other threads must stay out of the driver.
class MemoryBefore {
 public:
  struct Request {
    std::vector<Region> regions;  // all that the program has, in the order of their addresses
    std::vector<uint64_t> roots;
    size_t most_bytes = 0;
    MemoryCopy::Place place = MemoryCopy::Place::kAnywhere;
  };

  // Throws Error if it can reach too much.
  MemoryBefore(const Request& request, CaptureTools& tools);

  [[nodiscard]] const std::vector<Region>& regions() const { return reached_; }
  // False if a very large allocation was saved only near the places that pointers lead to.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  // With `has_ended`, also what the memory holds now. `described` has a region for each of ours.
  void save(const format::capture::Capture& described, bool has_ended,
            format::capture::CaptureWriter& file, WorkerPool& pool) const;

 private:
  std::vector<uint64_t> scan(std::span<const Region> scanned, std::span<const Region> targets);
  void count(size_t bytes);
  void read(CUdeviceptr address, std::span<uint8_t> bytes) const;

  CaptureTools& tools_;
  size_t most_bytes_;
  size_t bytes_ = 0;
  bool is_whole_ = true;
  std::vector<Region> reached_;
  std::map<CUdeviceptr, Bytes> host_parts_;
  std::vector<Region> gpu_parts_;
  std::optional<MemoryCopy> copy_;  // of those
};

}  // namespace warpglass::collect
