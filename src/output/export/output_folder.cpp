#include "output/export/output_folder.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"

namespace warpglass::output {
namespace {

bool file_starts_with(const std::filesystem::path& path, std::string_view signature) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(signature.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == signature;
}

// An export that was interrupted leaves its empty folders behind.
bool holds_no_file(const std::filesystem::path& path) {
  return std::all_of(std::filesystem::directory_iterator(path), {}, [](const auto& entry) {
    return entry.is_directory() && !entry.is_symlink() && std::filesystem::is_empty(entry);
  });
}

}  // namespace

OutputFolder::OutputFolder(std::filesystem::path path, const char* marker,
                           std::string_view signature)
    : path_(std::move(path)) {
  make_folder(path_);
  if (is_read_only(path_)) fail("cannot write {}: it is read-only", path_.string());
  if (!file_starts_with(path_ / marker, signature) && !holds_no_file(path_)) {
    fail("cannot write {}: that folder holds files, and is no earlier export.\n  {}",
         path_.string(), "Choose another name with -o.");
  }
}

OutputFolder::~OutputFolder() {
  files_.clear();
  for (; !made_folders_.empty(); made_folders_.pop_back()) ::rmdir(made_folders_.back().c_str());
}

void OutputFolder::make_folder(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return;
  if (std::filesystem::exists(path, error)) {
    fail("cannot write {}: it is a file, and this export needs a folder there", path.string());
  }
  std::filesystem::create_directory(path, error);
  if (error) fail("cannot write {}: {}", path.string(), error.message());
  made_folders_.push_back(path);
}

OutputFile& OutputFolder::add(const std::filesystem::path& name) {
  const std::filesystem::path path = path_ / name;
  make_folder(path.parent_path());
  std::error_code ignored;
  if (std::filesystem::is_symlink(path, ignored)) {
    fail("cannot write {}: it is a link, which no export made", path.string());
  }
  OutputFile& file = files_.emplace_back(path);
  static_cast<void>(file.draft());
  return file;
}

void OutputFolder::finish() {
  for (OutputFile& file : files_) file.close();
  for (OutputFile& file : files_) file.finish();
  made_folders_.clear();
}

}  // namespace warpglass::output
