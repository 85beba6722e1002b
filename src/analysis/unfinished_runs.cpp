#include "analysis/unfinished_runs.h"

#include <algorithm>

#include "analysis/wording.h"
#include "base/error.h"
#include "format/folder/profile_files.h"
#include "format/folder/run_yield.h"

namespace warpglass::analysis {

std::vector<std::string> unfinished_run_notes(const std::filesystem::path& profile) {
  constexpr size_t kMostNamed = 3;
  const std::vector<std::filesystem::path> shown = format::list_profile_files(profile);
  std::vector<std::string> others;
  for (const std::filesystem::path& folder : format::list_run_folders(profile)) {
    const std::vector<std::filesystem::path> files = format::profile_files_in(folder);
    if (format::yield_of(files) <= format::Yield::kCauses) continue;
    if (std::ranges::find(shown, files[0]) == shown.end())
      others.push_back(printable(folder.string()));
  }
  std::vector<std::string> notes;
  for (const std::string& folder : std::span(others).first(std::min(others.size(), kMostNamed))) {
    notes.push_back(fmt::format(
        "Another run is in {}, since a `record` was killed or still runs. It opens as a profile.",
        folder));
  }
  if (others.size() > kMostNamed) {
    notes.push_back(fmt::format("The same folder has {}.",
                                counted(others.size() - kMostNamed, "more such run")));
  }
  return notes;
}

}  // namespace warpglass::analysis
