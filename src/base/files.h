#pragma once

#include <filesystem>

#include "base/bytes.h"

namespace warpglass {

// Reads a regular file of at most `max_bytes`.
Bytes read_file(const std::filesystem::path& path, uint64_t max_bytes = uint64_t{1} << 31);

// A regular file is written beside its path and renamed by finish(), so that a failure leaves an
// existing one as it was. Any failed write throws Error.
class OutputFile {
 public:
  // An empty path is stdout.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(ByteView bytes);
  void finish();
  [[nodiscard]] bool is_terminal() const;

 private:
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;  // empty unless there is one to rename or remove
  int descriptor_;
};

void write_file(const std::filesystem::path& path, ByteView bytes);

// Writes all of `bytes`; false, with errno set, if that failed.
bool write_fully(int descriptor, ByteView bytes);

// The folder that holds the running program.
std::filesystem::path program_folder();

}  // namespace warpglass
