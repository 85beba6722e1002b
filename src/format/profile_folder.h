#pragma once

#include <filesystem>

namespace warpglass::format {

// Makes a profile's folder ready for a run. An earlier profile there is set aside, and is given up
// only once the new run has written something. Runs that overlap in time, as the ranks of one MPI
// job do, share the folder.
class ProfileFolder {
 public:
  // Throws Error if the path cannot be written, or holds anything but a profile.
  explicit ProfileFolder(const std::filesystem::path& path);
  ProfileFolder(const ProfileFolder&) = delete;
  ProfileFolder& operator=(const ProfileFolder&) = delete;
  ~ProfileFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] uint64_t bytes_written() const;

  enum class Outcome { kWritten, kEmpty, kEarlierKept };
  Outcome finish();

 private:
  std::filesystem::path path_;
  int lock_;
  bool set_aside_ = false;
};

}  // namespace warpglass::format
