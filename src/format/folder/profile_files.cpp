#include "format/folder/profile_files.h"

#include <algorithm>

#include "format/chunk_file.h"
#include "format/folder/run_markers.h"
#include "format/folder/run_yield.h"
#include "format/host/records.h"
#include "format/source_archive.h"

namespace warpglass::format {
namespace {

namespace fs = std::filesystem;

// Release 0.1 kept there the profile that a killed run was to replace.
constexpr const char* kEarlierFolder = ".earlier";

// A link could lead out of the profile.
bool is_plain_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(fs::symlink_status(path, ignored));
}

std::vector<fs::path> files_of_newest_run(const fs::path& profile) {
  std::vector<fs::path> newest;
  std::pair best(Yield::kNothing, fs::file_time_type::max());
  for (const fs::path& folder : list_run_folders(profile)) {
    std::vector<fs::path> files = profile_files_in(folder);
    std::error_code ignored;
    const std::pair rank(yield_of(files), fs::last_write_time(folder, ignored));
    if (rank <= best) continue;
    best = rank;
    newest = std::move(files);
  }
  return newest;
}

}  // namespace

bool has_profile_extension(const fs::path& file) {
  const fs::path extension = file.extension();
  return extension == kFileExtension || extension == kSourceExtension ||
         extension == host::kExtension || extension == kSummaryExtension;
}

std::vector<fs::path> profile_files_in(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    // Copies made on macOS gain a hidden "._NAME" beside each file.
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && has_profile_extension(entry.path())) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> list_profile_files(const fs::path& profile) {
  const Holder holder = Holder::of(profile);
  std::vector<fs::path> files;
  if (!holder.is_clearing) files = profile_files_in(profile);
  if (const fs::path rest = run_folder(profile, holder.run); is_plain_folder(rest)) {
    std::ranges::move(profile_files_in(rest), std::back_inserter(files));
    std::ranges::stable_sort(files, {}, &fs::path::filename);
  }
  return files.empty() ? files_of_newest_run(profile) : files;
}

std::vector<fs::path> list_profile_files(const fs::path& profile, std::string_view extension) {
  std::vector<fs::path> files = list_profile_files(profile);
  std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
  return files;
}

std::vector<fs::path> list_run_folders(const fs::path& profile) {
  std::error_code ignored;
  std::vector<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(profile, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kRunFolderPrefix) && name != kEarlierFolder) continue;
    if (is_plain_folder(entry.path())) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace warpglass::format
