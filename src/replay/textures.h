#pragma once

#include <cuda.h>

#include "format/capture/records.h"

namespace warpglass::replay {

// A capture's arrays, and its texture and surface objects under their old handles.
class Textures {
 public:
  // The regions must be mapped. Throws Error if the driver gives other handles.
  explicit Textures(const format::capture::Capture& capture);

  [[nodiscard]] bool has_surfaces() const { return has_surfaces_; }
  // These start copies between each level and its region.
  void fill_arrays() const;
  void fill_regions() const;

 private:
  void* make_array(const format::capture::Array& array);

  std::vector<std::pair<CUarray, CUdeviceptr>> levels_;
  bool has_surfaces_ = false;
};

}  // namespace warpglass::replay
