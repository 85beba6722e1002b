#pragma once

#include <memory>

#include "collect/live/live_metrics.h"

struct CUpti_PmSampling_Object;

namespace warpglass::collect {

// CUPTI's sampler of one GPU's counters, running from its construction. All throw Error.
class PmSession {
 public:
  struct Decoded {
    std::vector<format::LiveSample> samples;  // with their times only
    size_t first_index = 0;                   // theirs in image()
    // Some of the first one's counts went with the image that was cleared.
    bool first_is_partial = false;
    // The hardware's buffer or the image was too small. Later samples are then lost or mixed up.
    bool overflowed = false;
  };
  // Clearing takes longer the more there is room for.
  static constexpr uint32_t kSamplesInImage = 1024;

  PmSession(int device, uint32_t arch, const LiveMetrics& metrics, uint64_t interval_ns);

  // Moves samples from the hardware's buffer to image(), and gives those that are new.
  Decoded decode();
  [[nodiscard]] ByteView image() const { return image_; }
  // Clears image() if it is filling up. That spoils a sample, so it is not done each time.
  void make_room();
  // What was sampled can still be decoded.
  void stop();

 private:
  void clear();

  std::shared_ptr<CUpti_PmSampling_Object> sampler_;
  Bytes image_;
  size_t completed_ = 0;  // samples in the image
  // The hardware hands over a sample's counts in pieces, and a decoding ends between two of them.
  bool ends_in_partial_ = false;
  bool starts_with_partial_ = false;
};

}  // namespace warpglass::collect
