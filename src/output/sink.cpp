#include "output/sink.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::output {

namespace fs = std::filesystem;

Sink::Sink(const fs::path& path) : path_(path), descriptor_(STDOUT_FILENO) {
  // Without these, a closed pipe or a file size limit would end the program with no message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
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

Sink::~Sink() {
  if (!path_.empty() && descriptor_ >= 0) ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void Sink::finish() {
  flush();
  if (path_.empty()) return;
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write();
  if (!draft_.empty() && ::rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write();
  draft_.clear();
}

bool Sink::is_terminal() const { return isatty(descriptor_) != 0; }

void Sink::flush() {
  if (!write_fully(descriptor_, view_of(buffer_))) fail_to_write();
  buffer_.clear();
}

void Sink::fail_to_write() const {
  const std::string cause = system_error_text();
  fail("cannot write {}: {}", path_.empty() ? "the standard output" : path_.string(), cause);
}

}  // namespace warpglass::output
