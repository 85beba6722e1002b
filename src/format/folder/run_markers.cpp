#include "format/folder/run_markers.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::format {
namespace {

namespace fs = std::filesystem;

constexpr const char* kClearing = ".clearing";

fs::path holder_folder(const fs::path& profile) { return profile / kMarkersFolder / "holder"; }

std::string marker_in(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    std::string name = entry.path().filename();
    if (!name.starts_with('.')) return name;
  }
  return "";
}

}  // namespace

fs::path run_folder(const fs::path& profile, const std::string& run) {
  return profile / fmt::format("{}{}", kRunFolderPrefix, run);
}

bool create_marker(const fs::path& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 && errno != EEXIST) fail("cannot write {}: {}", path.string(), system_error_text());
  return file >= 0 && close(file) == 0;
}

// A folder cannot be renamed over one that holds a file.
std::string agree_on(const fs::path& folder, const std::string& proposal) {
  if (std::string winner = marker_in(folder); !winner.empty()) return winner;
  const fs::path draft = fmt::format("{}.{}", folder.string(), random_name());
  std::error_code error;
  fs::create_directories(draft, error);
  if (error) fail("cannot write {}: {}", folder.string(), error.message());
  create_marker(draft / proposal);
  fs::rename(draft, folder, error);
  if (error) fs::remove_all(draft, error);
  return marker_in(folder);
}

Holder Holder::of(const fs::path& profile) {
  const fs::path marker = marker_in(holder_folder(profile));
  return {marker.stem(), marker.extension() == kClearing};
}

HolderMarker::~HolderMarker() { close(lock_); }

std::string HolderMarker::see() const {
  const std::string seen = agree_on(holder_folder(profile_), random_name());
  const int marker = open((holder_folder(profile_) / seen).c_str(), O_RDONLY | O_CLOEXEC);
  struct flock lock {
    .l_type = F_WRLCK
  };
  const bool is_read = fcntl(marker, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(marker);
  return is_read ? "" : seen;
}

bool HolderMarker::take(const std::string& seen, const std::string& run) {
  if (seen.empty()) return false;
  const fs::path folder = holder_folder(profile_);
  lock_ = open((folder / seen).c_str(), O_RDONLY | O_CLOEXEC);
  struct flock lock {
    .l_type = F_RDLCK
  };
  fcntl(lock_, F_OFD_SETLK, &lock);
  std::error_code error;
  fs::rename(folder / seen, folder / (run + kClearing), error);
  if (error) close(std::exchange(lock_, -1));
  return !error;
}

void HolderMarker::note_cleared(const std::string& run) const {
  const fs::path folder = holder_folder(profile_);
  fs::rename(folder / (run + kClearing), folder / run);
}

}  // namespace warpglass::format
