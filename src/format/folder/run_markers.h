#pragma once

#include <filesystem>
#include <string>

// The empty files by which the runs that share a profile's name agree, without waiting. They rest
// only on what network file systems do atomically: creating a file, and renaming. See
// docs/contributing/format.md.
namespace warpglass::format {

constexpr const char* kMarkersFolder = ".runs";
constexpr std::string_view kRunFolderPrefix = "unfinished-";

// Where a run writes until it has ended.
std::filesystem::path run_folder(const std::filesystem::path& profile, const std::string& run);

// Gives whether this call made the file. Throws Error, unless the file is there already.
bool create_marker(const std::filesystem::path& path);

// Of all who propose a file name for this folder, the first wins, and each is given the winner's.
std::string agree_on(const std::filesystem::path& folder, const std::string& proposal);

// The run whose files stand at the profile's name.
struct Holder {
  std::string run;           // empty if none is known
  bool is_clearing = false;  // it has the name, but its predecessor's files may still be there

  static Holder of(const std::filesystem::path& profile);
  bool operator==(const Holder&) const = default;
};

// The one marker that names a profile's holder. A run gets the name by renaming the marker that it
// saw at its start, so of the runs that overlap in time only one can.
class HolderMarker {
 public:
  explicit HolderMarker(std::filesystem::path profile) : profile_(std::move(profile)) {}
  HolderMarker(const HolderMarker&) = delete;
  HolderMarker& operator=(const HolderMarker&) = delete;
  ~HolderMarker();

  // For a run that starts now, what to give to take(). Empty while the holder's `record` still
  // reads its profile, as far as the file system's locks can tell.
  [[nodiscard]] std::string see() const;
  // False if another run has taken the name since see().
  bool take(const std::string& seen, const std::string& run);
  void note_cleared(const std::string& run) const;

 private:
  std::filesystem::path profile_;
  int lock_ = -1;
};

}  // namespace warpglass::format
