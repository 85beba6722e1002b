#pragma once

#include "collect/probes/kernel_results.h"
#include "cuda/driver.h"

namespace warpglass::collect {

// One kernel of a launch that is to run with probes. A graph may have several.
struct ProbedRun {
  KernelResults* results = nullptr;
  // The kernel's own, and that of the shared functions if it has any.
  std::vector<CUdeviceptr> slots;
  CUdeviceptr any_attached = 0;  // its module's constant, if there is one
  bool needs_stack = false;      // whether it may recurse
  LaunchSize size;
  std::vector<FigureRegion> regions;
};

// A context's memory for the figures of one launch at a time. All its work goes into the launch's
// stream, and needs the context to be current. The memory ends with the context.
class ProbeBuffer {
 public:
  explicit ProbeBuffer(size_t record_bytes) : record_bytes_(record_bytes) {}

  // Clears the figures and opens the kernels' gates. Throws Error, with the gates closed.
  void attach(std::vector<ProbedRun>& runs, CUstream stream);
  // Closes them once the launch has ended.
  static void detach(const std::vector<ProbedRun>& runs, CUstream stream);
  // Adds the figures to the kernel's results, and gives the total of each.
  std::vector<uint64_t> fetch(const ProbedRun& run, uint64_t launch, CUstream stream) const;

 private:
  void reserve(size_t words);
  void enlarge_stack();
  [[nodiscard]] std::vector<uint64_t> read(size_t start, size_t words, CUstream stream) const;

  size_t record_bytes_;
  CUdeviceptr memory_ = 0;
  size_t words_ = 0;
  size_t enlarged_stack_ = 0;
};

}  // namespace warpglass::collect
