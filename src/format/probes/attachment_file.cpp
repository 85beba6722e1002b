#include "format/probes/attachment_file.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "format/folder/profile_files.h"

namespace warpglass::format {
namespace {

constexpr int kAttachmentFlags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

// One that we may not write counts too, so that the user is told why.
bool is_watched(const std::filesystem::path& folder) {
  const int file = open((folder / kAttachmentName).c_str(), O_WRONLY | kAttachmentFlags);
  if (file < 0) return errno != ENOENT && errno != ENOTDIR;
  const bool is_locked = flock(file, LOCK_EX | LOCK_NB) != 0;
  close(file);
  return is_locked;
}

}  // namespace

AttachmentFile::AttachmentFile(const std::filesystem::path& profile)
    : descriptor_(
          open((profile / kAttachmentName).c_str(), O_RDONLY | O_CREAT | kAttachmentFlags, 0666)) {
  if (descriptor_ >= 0) flock(descriptor_, LOCK_SH);
}

AttachmentFile::~AttachmentFile() { close(descriptor_); }

// NOLINTNEXTLINE(readability-make-member-function-const): it moves on in the file
std::optional<bool> AttachmentFile::poll() {
  std::optional<bool> latest;
  for (char letter = 0; read(descriptor_, &letter, 1) == 1;) latest = letter == 'a';
  return latest;
}

void send_attachment(const std::filesystem::path& profile, bool attach) {
  std::vector<std::string> runs;
  if (is_watched(profile)) runs.push_back(profile);
  for (const std::filesystem::path& folder : list_run_folders(profile)) {
    if (is_watched(folder)) runs.push_back(folder);
  }
  if (runs.empty()) {
    fail(
        "no program is being recorded with probes into {}.\n  Start one with `warpglass record "
        "--probe NAME -o {}`, and wait until it uses the GPU.",
        profile.string(), profile.string());
  }
  if (runs.size() > 1) {
    fail("several runs are recording with probes into {}.\n  Name one of them: {}",
         profile.string(), fmt::join(runs, " "));
  }
  const std::filesystem::path path = std::filesystem::path(runs[0]) / kAttachmentName;
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | kAttachmentFlags);
  const bool sent = file >= 0 && write_fully(file, view_of(attach ? "a" : "d"));
  const std::string cause = system_error_text();
  close(file);
  if (!sent) fail("cannot reach the program that is recorded into {}: {}", profile.string(), cause);
}

}  // namespace warpglass::format
