#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

// How `warpglass attach` and `detach` reach the processes of a recording: each command adds a
// letter to a file in the run's folder, which the processes watch.
namespace warpglass::format {

constexpr const char* kAttachmentName = ".attachment";
constexpr std::chrono::milliseconds kAttachmentPollInterval{50};

class AttachmentFile {
 public:
  // For a recorded process. While it lives, commands are accepted.
  explicit AttachmentFile(const std::filesystem::path& profile);
  AttachmentFile(const AttachmentFile&) = delete;
  AttachmentFile& operator=(const AttachmentFile&) = delete;
  ~AttachmentFile();

  // Whether the latest command was to attach; nothing if there is no new one.
  std::optional<bool> poll();

 private:
  int descriptor_;
};

// Takes a profile or the folder of a run in it. Throws Error unless just one run records with
// probes there.
void send_attachment(const std::filesystem::path& profile, bool attach);

}  // namespace warpglass::format
