#include "base/cache_folder.h"

#include <algorithm>
#include <vector>

#include "base/process.h"

namespace warpglass {

namespace fs = std::filesystem;

fs::path cache_folder() {
  fs::path base = environment_value("XDG_CACHE_HOME");
  if (!base.is_absolute()) base = fs::path(environment_value("HOME")) / ".cache";
  return base.is_absolute() ? base / "warpglass" : fs::path();
}

void trim_cache(const fs::path& folder, std::string_view extension, uint64_t most_bytes) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() != extension) continue;
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  uint64_t bytes = 0;
  for (const auto& [time, path] : entries) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (!error) bytes += size;
    if (bytes > most_bytes) fs::remove(path, ignored);
  }
}

}  // namespace warpglass
