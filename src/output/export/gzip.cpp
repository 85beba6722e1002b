#include "output/export/gzip.h"

#include <array>
#include <new>

namespace warpglass::output {

GzipWriter::GzipWriter(Sink& sink) : sink_(sink) {
  constexpr int kWithGzipHeader = 16;
  if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kWithGzipHeader,
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

void GzipWriter::compress_into_sink(std::string_view bytes, int flush) {
  stream_.next_in = const_cast<Bytef*>(view_of(bytes).data());
  stream_.avail_in = static_cast<uInt>(bytes.size());
  std::array<char, 16384> packed;
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream_.avail_out = packed.size();
    deflate(&stream_, flush);
    sink_.write({packed.data(), packed.size() - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

}  // namespace warpglass::output
