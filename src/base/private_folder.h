#pragma once

#include <csignal>
#include <filesystem>

namespace warpglass {

// A new folder that only this user can enter, and that is removed with this object. A signal that
// would end the process waits until then, unless run_in_foreground() takes it.
class PrivateFolder {
 public:
  // An empty path stands for the system's temporary folder. Throws Error if it cannot be made.
  explicit PrivateFolder(const std::filesystem::path& inside = {});
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }  // absolute

 private:
  std::filesystem::path path_;
  sigset_t earlier_mask_{};
};

}  // namespace warpglass
