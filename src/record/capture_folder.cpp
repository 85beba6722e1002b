#include "record/capture_folder.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "format/capture/capture_file.h"

namespace warpglass::record {

namespace fs = std::filesystem;

format::CaptureRequest CaptureFolder::request(format::CaptureRequest::Choice choice,
                                              uint32_t most_mib) const {
  return {.choice = choice,
          .folder = path(),
          .most_bytes = uint64_t{most_mib} << 20,
          .explainer = program_path()};
}

std::vector<FoundCapture> CaptureFolder::captures() const {
  std::vector<FoundCapture> found;
  for (const fs::path& file : fs::directory_iterator(path())) {
    if (file.extension() == format::capture::kExtension)
      found.push_back({file, format::capture::CaptureReader(file).capture()});
  }
  std::ranges::sort(found, {}, [](const FoundCapture& each) {
    const format::Process& process = each.capture.process;
    return std::tie(process.rank, process.host, process.pid, each.capture.number);
  });
  return found;
}

void check_capture_name(const fs::path& path) {
  if (path.extension() != format::capture::kExtension)
    fail("the name of a capture must end in {}, and '{}' does not", format::capture::kExtension,
         path.string());
  if (is_read_only(path)) fail("cannot write {}: it is read-only", path.string());
  if (fs::exists(path) && !(fs::is_regular_file(path) &&
                            format::could_be_chunk_file(path, format::capture::kCaptureFile)))
    fail("cannot write {}: it exists, and is no capture", path.string());
}

void move_capture(const fs::path& from, const fs::path& to) {
  check_capture_name(to);
  std::error_code error;
  fs::rename(from, to, error);
  if (error == std::errc::cross_device_link) {
    const PrivateFolder beside(absolute(to).parent_path());
    if (fs::copy_file(from, beside.path() / "copy", error))
      fs::rename(beside.path() / "copy", to, error);
  }
  if (error) fail("cannot write {}: {}", to.string(), error.message());
}

}  // namespace warpglass::record
