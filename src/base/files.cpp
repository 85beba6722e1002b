#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <utility>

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

OutputFile::OutputFile(const fs::path& path) : path_(path), descriptor_(STDOUT_FILENO) {
  if (path.empty()) return;
  std::error_code ignored;
  // Renaming would replace a link, or a device such as /dev/stdout, instead of writing through it.
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    draft_ = fmt::format("{}.{}", path.string(), getpid());
  }
  descriptor_ = ::open((draft_.empty() ? path : draft_).c_str(),
                       O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_to_write();
}

OutputFile::~OutputFile() {
  if (!path_.empty() && descriptor_ >= 0) ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void OutputFile::write(ByteView bytes) {
  if (!write_fully(descriptor_, bytes)) fail_to_write();
}

void OutputFile::finish() {
  if (path_.empty()) return;
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write();
  if (!draft_.empty() && ::rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write();
  draft_.clear();
}

bool OutputFile::is_terminal() const { return isatty(descriptor_) != 0; }

void OutputFile::fail_to_write() const {
  const std::string cause = system_error_text();
  fail("cannot write {}: {}", path_.empty() ? "the standard output" : path_.string(), cause);
}

void write_file(const fs::path& path, ByteView bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.finish();
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace warpglass
