#pragma once

#include "collect/capture/kernel_cubins.h"
#include "collect/capture/memory_before.h"
#include "collect/capture/texture_log.h"
#include "collect/memory/module_variables.h"

namespace warpglass::collect {

// What is known of the program's memory and code, from its calls.
struct ProgramState {
  explicit ProgramState(LoadedCode& code) : cubins(code), variables(code, allocations) {}

  AllocationLog allocations;
  TextureLog textures;
  KernelCubins cubins;
  ModuleVariables variables;
  std::atomic<bool> uses_heap = false;
};

// All that one launch needs to run again, taken just before it runs. It changes nothing of the
// program's. The context must be current and idle, and other threads must stay out of the driver.
class LaunchCapture {
 public:
  struct Request {
    CUcontext context = nullptr;
    CUfunction function = nullptr;
    binary::KernelAbilities abilities;
    bool may_wait = false;
    size_t most_bytes = 0;
  };

  // It fills in `capture`, which has the launch. Throws Error with the cause if that cannot be
  // done.
  LaunchCapture(format::capture::Capture& capture, const Request& request, ProgramState& program,
                CaptureTools& tools);
  LaunchCapture(const LaunchCapture&) = delete;
  LaunchCapture& operator=(const LaunchCapture&) = delete;

  // After the launch has ended, unless the capture is to have no output.
  void save(const std::filesystem::path& path, WorkerPool& pool);

 private:
  // GPU memory that holds a copy of one level of a CUDA array.
  struct Level {
    struct Free {
      void operator()(void* memory) const;
    };

    CUarray array;
    std::unique_ptr<void, Free> copy;

    [[nodiscard]] CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(copy.get()); }
  };

  void add_textures(std::vector<uint64_t>& roots);
  void describe_regions(const std::vector<ModuleVariables::Variable>& variables);
  void describe_gpu();
  void add_doubts(std::span<const Region> all_regions);

  format::capture::Capture& capture_;
  Request request_;
  ProgramState& program_;
  CaptureTools& tools_;
  std::vector<Level> levels_;
  std::optional<MemoryBefore> memory_;
};

}  // namespace warpglass::collect
