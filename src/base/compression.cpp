#include "base/compression.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "base/error.h"

namespace warpglass {

Bytes zstd_compress(ByteView raw) {
  ZstdCompressor zstd(ZstdCompressor::Input::kRepetitive);
  const ByteView frame = zstd.compress(raw);
  return {frame.begin(), frame.end()};
}

ZstdCompressor::ZstdCompressor(Input input) : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel,
                         input == Input::kNoisy ? -1000 : 1);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
}

ByteView ZstdCompressor::compress(ByteView raw) {
  frame_.resize(std::max(frame_.size(), ZSTD_compressBound(raw.size())));
  const size_t size =
      ZSTD_compress2(context_.get(), frame_.data(), frame_.size(), raw.data(), raw.size());
  if (ZSTD_isError(size) != 0) fail("cannot compress: {}", ZSTD_getErrorName(size));
  return {frame_.data(), size};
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
