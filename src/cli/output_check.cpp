#include "cli/output_check.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"

namespace warpglass::cli {
namespace {

// Empty if there is none. `path` has no links.
std::string_view harm_of_writing(const std::filesystem::path& path,
                                 const std::vector<std::string>& inputs,
                                 const std::vector<std::string>& rule_folders) {
  std::error_code ignored;
  const auto is_among = [&](const std::filesystem::path& one, const std::vector<std::string>& all) {
    return std::ranges::any_of(all,
                               [&](const auto& each) { return equivalent(one, each, ignored); });
  };
  const bool is_file = is_regular_file(path, ignored);
  if (is_directory(path, ignored) && is_among(path, inputs)) return "that is the profile itself";
  if (is_file && is_among(path, inputs)) return "that is the input itself";
  if (is_file && path.extension() == ".toml" && is_among(path.parent_path(), rule_folders)) {
    return "that is one of the rule files";
  }
  if (is_file && !is_empty(path, ignored) && format::could_be_chunk_file(path)) {
    return "that is a file of a recording";
  }
  return format::has_profile_extension(path) ? "only a recording's files have such a name" : "";
}

}  // namespace

void check_output(const std::string& output, const std::vector<std::string>& inputs,
                  const std::vector<std::string>& rule_folders) {
  const bool is_stdout = is_standard_output(output);
  std::error_code error;
  const std::filesystem::path path =
      std::filesystem::weakly_canonical(is_stdout ? "/proc/self/fd/1" : output, error);
  if (error) return;  // a pipe; or writing will fail, and name the cause
  const std::string name = is_stdout ? path.string() : output;
  if (const std::string_view harm = harm_of_writing(path, inputs, rule_folders); !harm.empty()) {
    fail("cannot write {}: {}", name, harm);
  }
  if (!is_stdout && is_read_only(path)) fail("cannot write {}: it is read-only", name);
}

}  // namespace warpglass::cli
