#pragma once

#include "base/bytes.h"

namespace warpglass {

// One zstd frame, at the fastest ordinary level: the collector must keep up with the GPU.
Bytes zstd_compress(ByteView raw);

// Throws unless the frame holds exactly `raw_size` bytes.
Bytes zstd_decompress(ByteView frame, size_t raw_size);

}  // namespace warpglass
