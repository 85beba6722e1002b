#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace warpglass::output {

// Buffered output that may be larger than memory. Any failed write throws Error, a closed pipe too.
class Sink {
 public:
  // An empty path is stdout. A regular file is written beside its path and renamed by finish(), so
  // that a failure leaves an existing one as it was.
  explicit Sink(const std::filesystem::path& path = {});
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink();

  void write(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kBufferBytes) flush();
  }
  void finish();

  [[nodiscard]] bool is_terminal() const;

 private:
  static constexpr size_t kBufferBytes = size_t{1} << 16;

  void flush();
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;  // empty unless there is one to rename or remove
  int descriptor_;
  std::string buffer_;
};

}  // namespace warpglass::output
