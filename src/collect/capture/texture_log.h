#pragma once

#include <set>

#include <mutex>

#include "collect/core/driver_call.h"

namespace warpglass::collect {

// The program's texture and surface objects. Their handles are small numbers, which no search for
// pointers can find, so a kernel that uses any is captured with all. Safe to share between threads.
class TextureLog {
 public:
  struct Textures {
    std::vector<format::capture::Texture> objects;
    std::vector<format::capture::Array> arrays;  // without their levels
    std::vector<std::vector<CUarray>> levels;    // for each of those
    std::vector<uint64_t> pointers;              // to linear memory
  };

  // It must get each call for which this holds.
  static bool follows(std::string_view call);
  void on_call(const DriverCall& call);
  void forget(CUcontext context);

  // The context must be current.
  Textures describe(CUcontext context);

 private:
  std::mutex mutex_;
  std::map<CUcontext, std::map<uint64_t, bool>> objects_;  // whether each handle is a surface's
  std::set<const void*> destroyed_arrays_;
};

}  // namespace warpglass::collect
