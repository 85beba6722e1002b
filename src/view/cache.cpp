#include "view/cache.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <set>

#include "format/folder/profile_files.h"

namespace warpglass::view {
namespace {

namespace fs = std::filesystem;

std::string fingerprint_of(const std::vector<fs::path>& inputs, const std::string& choice) {
  std::set<fs::path> files{"/proc/self/exe"};
  for (const fs::path& input : inputs) {
    files.insert(input);
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(input, ignored)) files.insert(entry.path());
    for (const fs::path& file : format::list_profile_files(input)) files.insert(file);
  }
  std::string facts = choice + '\n';
  for (const fs::path& input : inputs)
    facts += input.string() + '\n';  // their order gives their roles
  for (const fs::path& file : files) {
    struct stat status {};
    stat(file.c_str(), &status);
    facts += fmt::format("{} {} {} {} {}.{}\n", file.string(), status.st_dev, status.st_ino,
                         status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  const XXH128_hash_t hash = XXH3_128bits(facts.data(), facts.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

Cache::Cache(const std::vector<fs::path>& inputs, const std::string& choice)
    : fingerprint_(fingerprint_of(inputs, choice)) {}

}  // namespace warpglass::view
