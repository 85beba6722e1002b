#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "base/error.h"

namespace warpglass {

namespace fs = std::filesystem;

Bytes read_file(const fs::path& path, uint64_t max_bytes) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) fail("cannot read {}: {}", path.string(), error.message());
  if (size > max_bytes) {
    fail("cannot read {}: it has {} bytes, and the limit is {}", path.string(), size, max_bytes);
  }
  Bytes bytes(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size))) {
    fail("cannot read {}: {}", path.string(), system_error_text());
  }
  return bytes;
}

bool write_fully(int descriptor, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes = bytes.subspan(static_cast<size_t>(written));
  }
  return true;
}

void write_file(const fs::path& path, ByteView bytes) {
  std::error_code ignored;
  // Renaming would replace a link, or a device such as /dev/stdout, instead of writing through it.
  const fs::file_status status = fs::symlink_status(path, ignored);
  const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
  const fs::path draft = in_place ? path : fs::path(fmt::format("{}.{}", path.string(), getpid()));
  const int descriptor = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) fail("cannot write {}: {}", path.string(), system_error_text());
  bool written = write_fully(descriptor, bytes);
  written = ::close(descriptor) == 0 && written;
  if (written && (in_place || ::rename(draft.c_str(), path.c_str()) == 0)) return;
  const std::string cause = system_error_text();
  if (!in_place) fs::remove(draft, ignored);
  fail("cannot write {}: {}", path.string(), cause);
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace warpglass
