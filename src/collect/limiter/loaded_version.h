#pragma once

#include <memory>
#include <string>

#include "collect/core/launch_call.h"

namespace warpglass::collect::limiter {

// One version of a kernel, in a module of its own. So it has its own __device__ variables, and
// cannot change the program's.
class LoadedVersion {
 public:
  // It gets the attributes that the program has set for `original`. Throws Error if it does not
  // load, or would not have the same registers and occupancy in this launch.
  LoadedVersion(ByteView cubin, const std::string& symbol, CUfunction original,
                const LaunchCall& launch);

  void set_constant(const std::string& name, ByteView value) const;
  // Of one launch, between two events.
  [[nodiscard]] uint64_t time_ns(bool after_warm_up) const;

  // Whether this thread is loading one now.
  static bool is_loading();

 private:
  void start() const;

  struct Unload {
    void operator()(CUmodule module) const;
  };

  const LaunchCall& launch_;
  std::unique_ptr<CUmod_st, Unload> module_;
  CUfunction function_ = nullptr;
};

uint32_t registers_of(CUfunction function);
uint32_t blocks_per_sm(CUfunction function, const LaunchCall& launch);

// Of a __constant__ variable in the module of `function`.
Bytes value_of_constant(CUfunction function, const std::string& name, CUstream stream);

}  // namespace warpglass::collect::limiter
