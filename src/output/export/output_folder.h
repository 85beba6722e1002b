#pragma once

#include <deque>

#include "base/files.h"

namespace warpglass::output {

// Several files that replace those of an earlier export together, once all have been written.
// Nothing else in the folder is touched.
class OutputFolder {
 public:
  // The folder must be new or empty, or have a file `marker` that starts with `signature`.
  OutputFolder(std::filesystem::path path, const char* marker, std::string_view signature);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  // `name` may have one folder in it.
  OutputFile& add(const std::filesystem::path& name);
  void finish();

 private:
  void make_folder(const std::filesystem::path& path);

  std::filesystem::path path_;
  std::vector<std::filesystem::path> made_folders_;
  std::deque<OutputFile> files_;
};

}  // namespace warpglass::output
