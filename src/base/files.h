#pragma once

#include <filesystem>
#include <string>

#include "base/bytes.h"

namespace warpglass {

// Reads a regular file of at most `max_bytes`.
Bytes read_file(const std::filesystem::path& path, uint64_t max_bytes = uint64_t{1} << 31);

// An empty path, or "-".
bool is_standard_output(const std::filesystem::path& path);

// It exists, and this user may not write it, or nobody may: root could, but was not meant to.
bool is_read_only(const std::filesystem::path& path);

// Twelve hexadecimal digits, for a name that processes on other hosts will not choose too.
std::string random_name();

// A regular file is written beside its path and renamed by finish(), so that a failure leaves an
// existing one as it was. The new file has the mode of the old from its first byte, and a read-only
// one is refused. Any failed write throws Error.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(ByteView bytes);
  void finish();
  [[nodiscard]] bool is_terminal() const;

  // Where the bytes are until finish(). Throws Error for stdout, a pipe or a device.
  [[nodiscard]] const std::filesystem::path& draft() const;
  // These three need a draft. After close(), finish() has only the renaming left to do.
  void write_at(uint64_t offset, ByteView bytes);
  void read_at(uint64_t offset, std::span<uint8_t> bytes) const;
  void close();

 private:
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path path_;    // empty for stdout
  std::filesystem::path target_;  // the path, or the file that it links to
  std::filesystem::path draft_;   // empty unless there is one to rename or remove
  int descriptor_;
};

// From now on, a signal that ends the program first removes the drafts of its OutputFiles.
void remove_drafts_on_signals();

void write_file(const std::filesystem::path& path, ByteView bytes);

// Writes all of `bytes`; false, with errno set, if that failed.
bool write_fully(int descriptor, ByteView bytes);

// The running program's executable.
std::filesystem::path program_path();
// The folder that holds the running program.
std::filesystem::path program_folder();

}  // namespace warpglass
