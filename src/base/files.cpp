#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <random>
#include <utility>

#include "base/error.h"

namespace warpglass {

namespace fs = std::filesystem;

namespace {

// For the signal handler, which may neither lock nor allocate.
std::array<std::atomic<const char*>, 16> open_drafts;

void replace_open_draft(const char* from, const char* to) {
  for (auto& slot : open_drafts) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

void remove_drafts_and_end(int signal) {
  for (const auto& slot : open_drafts) {
    if (const char* draft = slot) ::unlink(draft);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// The file that a renaming may replace; empty for what must be written through, such as a device.
fs::path replaceable_file(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status) || fs::is_regular_file(status)) return path;
  // /dev/stdout leads to a regular file too, if the shell has opened one.
  const bool descriptor = path.native().starts_with("/dev/") || path.native().starts_with("/proc/");
  if (descriptor || !fs::is_regular_file(path, ignored)) return {};
  return fs::canonical(path, ignored);
}

// Until it has the target's owner, group and access list, a draft is for its maker alone.
int create_draft(const fs::path& draft, const fs::path& target) {
  constexpr const char* kAccessList = "system.posix_acl_access";
  struct stat old {};
  const bool replaces = stat(target.c_str(), &old) == 0;
  const int file =
      ::open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (file < 0 || !replaces) return file;
  const bool keeps_group =
      fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, -1, old.st_gid) == 0;
  std::array<char, 4096> list{};
  const ssize_t size = getxattr(target.c_str(), kAccessList, list.data(), list.size());
  size > 0 ? fsetxattr(file, kAccessList, list.data(), size, 0) : fremovexattr(file, kAccessList);
  fchmod(file, old.st_mode & (keeps_group ? 0777 : 0707));
  return file;
}

}  // namespace

bool is_standard_output(const fs::path& path) { return path.empty() || path == "-"; }

bool is_read_only(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return (status.st_mode & 0222) == 0 || (access(path.c_str(), W_OK) != 0 && errno != ENOENT);
}

std::string random_name() {
  std::random_device source;
  return fmt::format("{:08x}{:04x}", source(), source() >> 16);
}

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

OutputFile::OutputFile(const fs::path& path) : descriptor_(STDOUT_FILENO) {
  if (is_standard_output(path)) return;
  path_ = path;
  if (is_read_only(path)) fail("cannot write {}: it is read-only", path.string());
  target_ = replaceable_file(path);
  if (!target_.empty()) draft_ = fmt::format("{}.{}.part", target_.string(), random_name());
  descriptor_ = draft_.empty()
                    ? ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                    : create_draft(draft_, target_);
  if (descriptor_ < 0) fail_to_write();
  if (!draft_.empty()) replace_open_draft(nullptr, draft_.c_str());
}

OutputFile::~OutputFile() {
  if (!path_.empty() && descriptor_ >= 0) ::close(descriptor_);
  if (draft_.empty()) return;
  ::unlink(draft_.c_str());
  replace_open_draft(draft_.c_str(), nullptr);
}

void OutputFile::write(ByteView bytes) {
  if (!write_fully(descriptor_, bytes)) fail_to_write();
}

const fs::path& OutputFile::draft() const {
  if (draft_.empty()) fail("cannot write {}: this format needs a regular file", path_.string());
  return draft_;
}

void OutputFile::write_at(uint64_t offset, ByteView bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                                     static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) fail_to_write();
    if (written > 0) done += static_cast<size_t>(written);
  }
}

void OutputFile::read_at(uint64_t offset, std::span<uint8_t> bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t got = ::pread(descriptor_, bytes.data() + done, bytes.size() - done,
                                static_cast<off_t>(offset + done));
    if (got == 0) fail("cannot write {}: another program has cut it short", path_.string());
    if (got < 0 && errno != EINTR) fail_to_write();
    if (got > 0) done += static_cast<size_t>(got);
  }
}

void OutputFile::close() {
  if (path_.empty() || descriptor_ < 0) return;
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write();
}

void OutputFile::finish() {
  close();
  if (draft_.empty()) return;
  if (::rename(draft_.c_str(), target_.c_str()) != 0) fail_to_write();
  replace_open_draft(draft_.c_str(), nullptr);
  draft_.clear();
}

bool OutputFile::is_terminal() const { return isatty(descriptor_) != 0; }

void OutputFile::fail_to_write() const {
  const std::string cause = system_error_text();
  fail("cannot write {}: {}", path_.empty() ? "the standard output" : path_.string(), cause);
}

void remove_drafts_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
    if (std::signal(signal, remove_drafts_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void write_file(const fs::path& path, ByteView bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.finish();
}

fs::path program_path() { return fs::read_symlink("/proc/self/exe"); }

fs::path program_folder() { return program_path().parent_path(); }

}  // namespace warpglass
