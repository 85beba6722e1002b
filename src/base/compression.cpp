#include "base/compression.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <mutex>

#include "base/error.h"

namespace warpglass {

namespace {

class Compressor {
 public:
  Compressor() {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  }

  // The frame lasts until the next call.
  ByteView compress(ByteView raw, Redundancy redundancy) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel,
                           redundancy == Redundancy::kNoise ? -1000 : 1);
    frame_.resize(std::max(frame_.size(), ZSTD_compressBound(raw.size())));
    const size_t size =
        ZSTD_compress2(context_.get(), frame_.data(), frame_.size(), raw.data(), raw.size());
    if (ZSTD_isError(size) != 0) fail("cannot compress: {}", ZSTD_getErrorName(size));
    return {frame_.data(), size};
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  Bytes frame_;
};

struct IdleCompressors {
  std::mutex mutex;
  std::vector<Compressor> compressors;
};

}  // namespace

Bytes zstd_compress(ByteView raw) {
  Compressor zstd;
  const ByteView frame = zstd.compress(raw, Redundancy::kRepeats);
  return {frame.begin(), frame.end()};
}

void append_zstd_blob(Bytes& bytes, ByteView raw, Redundancy redundancy) {
  // Neither thread_local nor ever destroyed: the collector still compresses in its exit handlers.
  static IdleCompressors& idle = *new IdleCompressors;
  std::unique_lock lock(idle.mutex);
  if (idle.compressors.empty()) idle.compressors.emplace_back();
  Compressor zstd = std::move(idle.compressors.back());
  idle.compressors.pop_back();
  lock.unlock();
  append_blob(bytes, zstd.compress(raw, redundancy));
  lock.lock();
  idle.compressors.push_back(std::move(zstd));
}

Bytes zstd_decompress(ByteView frame, size_t raw_size) {
  return ZstdDecompressor().decompress(frame, raw_size);
}

ZstdDecompressor::ZstdDecompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

Bytes ZstdDecompressor::decompress(ByteView frame, size_t raw_size) {
  const auto stated_size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (stated_size != ZSTD_CONTENTSIZE_UNKNOWN && stated_size != raw_size) {
    fail("it is damaged (compressed data has the wrong header)");
  }
  Bytes raw(raw_size);
  const size_t size =
      ZSTD_decompressDCtx(context_.get(), raw.data(), raw.size(), frame.data(), frame.size());
  if (ZSTD_isError(size) != 0) fail("it is damaged (zstd: {})", ZSTD_getErrorName(size));
  if (size != raw_size) fail("it is damaged (compressed data has the wrong size)");
  return raw;
}

}  // namespace warpglass
