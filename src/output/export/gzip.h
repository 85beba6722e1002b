#pragma once

#include <zlib.h>

#include "output/sink.h"

namespace warpglass::output {

// Compresses into a Sink as it goes.
class GzipWriter {
 public:
  explicit GzipWriter(Sink& sink);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter() { deflateEnd(&stream_); }

  void write(std::string_view bytes) { compress_into_sink(bytes, Z_NO_FLUSH); }
  void finish() { compress_into_sink({}, Z_FINISH); }

 private:
  void compress_into_sink(std::string_view bytes, int flush);

  Sink& sink_;
  z_stream stream_{};
};

}  // namespace warpglass::output
