#pragma once

#include <memory>
#include <unordered_set>

#include "collect/images/driver_compiler.h"
#include "collect/images/original_attributes.h"

namespace warpglass::collect {

struct CubinWithProbes;

struct ProbedImage {
  Bytes bytes;                         // empty where nothing is to be traced
  std::unordered_set<size_t> kernels;  // the hashes of the traced kernels' symbols
  CodeGrowth growth;
  std::vector<std::shared_ptr<CubinWithProbes>> cubins;  // with --probe; one for each kind of GPU
};

// Makes the image that the driver loads in place of the program's: a cubin, a fatbin, the runtime's
// wrapper around one, or PTX text. Safe to share between threads.
class ImageRewriter {
 public:
  virtual ~ImageRewriter() = default;

  // Throws Error where the image cannot be traced.
  ProbedImage rewrite(const void* image, const CompileOptions& options);

 private:
  Bytes rewrite_for(uint32_t gpu_sm, const Bytes& cubin, ProbedImage& probed);
  // Adds its kernels to `probed`. Gives nothing if none of them got probes.
  virtual Bytes rewrite_cubin(Bytes cubin, ProbedImage& probed) = 0;
};

// The fatbin in the runtime's wrapper, or else `image` itself.
const uint8_t* unwrap(const void* image);

// Reads a file as rewrite() takes it, and makes sure that the sizes in its headers are true.
Bytes read_image_file(const char* path);

// The runtime's wrapper. A replacement keeps the form in which the program passed its image.
struct FatbinWrapper {
  uint32_t magic = 0x466243b1;
  uint32_t version = 1;
  const uint8_t* fatbin = nullptr;
  const void* unlinked_fatbins = nullptr;
};

}  // namespace warpglass::collect
