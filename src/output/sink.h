#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include "base/files.h"

namespace warpglass::output {

// Buffered text output that may be larger than memory. Any failed write throws Error.
class Sink {
 public:
  // An empty path, or "-", is stdout.
  explicit Sink(const std::filesystem::path& path = {}) : file_(path) {}

  void write(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kBufferBytes) flush();
  }

  void write_number(uint64_t value) {
    std::array<char, 20> digits;
    write({digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
  }

  void finish() {
    flush();
    file_.finish();
  }

  [[nodiscard]] bool is_terminal() const { return file_.is_terminal(); }

 private:
  static constexpr size_t kBufferBytes = size_t{1} << 16;

  void flush() {
    file_.write(view_of(buffer_));
    buffer_.clear();
  }

  OutputFile file_;
  std::string buffer_;
};

}  // namespace warpglass::output
