#pragma once

#include <mutex>
#include <optional>

#include "format/capture/capture_file.h"
#include "replay/captured_variables.h"
#include "replay/gpu_aids.h"

namespace warpglass::replay {

// Where each block of some state of the memory is kept. States share the blocks that are equal.
using MemoryState = std::vector<CUdeviceptr>;

// Between one region and its copy in a state.
struct Distance {
  uint64_t words = 0;
  uint64_t bits = 0;  // see ComparedBytes::distance
};

// A capture's memory at its old addresses, beside copies of what it held before and after the
// launch. The regions must be mapped.
class ReplayMemory {
 public:
  ReplayMemory(const format::capture::CaptureReader& file, const LoadedModule& original);

  // Makes that module's variables the ones that count, and turns all pointers to variables and
  // functions its way. Throws Error if it has no place for a value that the program gave to one.
  void bind(const LoadedModule& module);
  [[nodiscard]] const MovedAddresses& moves() const { return moves_; }

  // These two start copies that put back what was there before the launch.
  void restore_all();
  void restore_changed();

  [[nodiscard]] const MemoryState& before() const { return before_; }
  [[nodiscard]] const MemoryState& after() const { return after_; }
  // For each region. Blocks that differ from before() count as changed from then on.
  std::vector<Distance> distances_from(const MemoryState& state, GpuAids& aids);
  MemoryState copy_of_now(GpuAids& aids);
  // Calls `visit` with each block of a region that differs, as it is now and as the state has it.
  void visit_differences(size_t region, const MemoryState& state, GpuAids& aids,
                         const std::function<void(ByteView, ByteView)>& visit);

 private:
  // A block whose bytes depend on where a module lies.
  struct MovingBlock {
    Bytes before;
    Bytes after;  // empty if it is the same
  };

  void lay_out();
  std::map<std::string, Bytes> values_with_addresses(const LoadedModule& original) const;
  void upload();
  void find_set_variables(const LoadedModule& original);
  CUdeviceptr spare_block(size_t index);
  std::vector<ComparedBytes> compared_with(const MemoryState& state, GpuAids& aids) const;
  void restore(const std::vector<bool>& which) const;

  const format::capture::CaptureReader& file_;
  const std::vector<format::capture::Block>& blocks_ = file_.blocks();
  const std::vector<format::capture::Region>& regions_ = file_.capture().regions;
  MemoryState live_;  // 0 for a variable that the module lacks
  MemoryState before_;
  MemoryState after_;
  std::vector<bool> is_changed_;
  std::map<size_t, MovingBlock> moving_;
  std::optional<CapturedVariables> variables_;
  std::vector<bool> is_set_;  // by region: the program has given that variable another value
  const LoadedModule* module_ = nullptr;
  std::vector<const LoadedModule::Variable*> new_variables_;  // of an edited module
  MovedAddresses moves_;
  std::mutex mutex_;  // while the file is read
  CUdeviceptr spare_ = 0;
  size_t spare_bytes_ = 0;
};

}  // namespace warpglass::replay
