#pragma once

#include <memory>

#include "base/bytes.h"

struct ZSTD_DCtx_s;

namespace warpglass {

// One zstd frame, at the fastest ordinary level: the collector must keep up with the GPU.
Bytes zstd_compress(ByteView raw);

// Searching noise for repeats takes most of the time and gains little, so it only gets short codes.
enum class Redundancy : uint8_t { kRepeats, kNoise };

// The same, as a blob, for many small frames: setting zstd up takes longer than one of those.
void append_zstd_blob(Bytes& bytes, ByteView raw, Redundancy redundancy);

// Throws unless the frame holds exactly `raw_size` bytes.
Bytes zstd_decompress(ByteView frame, size_t raw_size);

// The same, for many small frames: setting zstd up takes longer than one of those.
class ZstdDecompressor {
 public:
  ZstdDecompressor();
  Bytes decompress(ByteView frame, size_t raw_size);

 private:
  std::shared_ptr<ZSTD_DCtx_s> context_;
};

}  // namespace warpglass
