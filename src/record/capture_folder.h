#pragma once

#include "base/private_folder.h"
#include "format/capture/records.h"
#include "format/settings.h"

namespace warpglass::record {

struct FoundCapture {
  std::filesystem::path path;
  format::capture::Capture capture;  // which may only have a refusal
};

// Where the collector puts the captures of one run. They hold the user's data, so nobody else can
// read them, and they are gone with this object unless they are moved out.
class CaptureFolder {
 public:
  explicit CaptureFolder(const std::filesystem::path& inside = {}) : folder_(inside) {}

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
  [[nodiscard]] format::CaptureRequest request(format::CaptureRequest::Choice choice,
                                               uint32_t most_mib) const;
  // By process, and then in the order of their launches.
  [[nodiscard]] std::vector<FoundCapture> captures() const;

 private:
  PrivateFolder folder_;
};

// It replaces another capture, but no other file. Throws Error if that fails.
void check_capture_name(const std::filesystem::path& path);
void move_capture(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace warpglass::record
