#pragma once

#include <map>

#include "base/process.h"
#include "format/chunk_file.h"
#include "record/capture_folder.h"

namespace warpglass::record {

// Puts what replays give into a profile, in one file for each process that they were captured from.
class ReplayResults {
 public:
  using Chunks = std::vector<std::pair<format::ChunkType, Bytes>>;

  explicit ReplayResults(std::filesystem::path profile) : profile_(std::move(profile)) {}

  // Has a process of its own measure the capture, with these flags of `warpglass replay`, and gives
  // what it wrote. That is nothing if the process failed; `why_not` then has the cause.
  static Chunks measure(const std::filesystem::path& capture, const std::vector<std::string>& flags,
                        ExitStatus& status, std::string& why_not);

  void add(const format::Process& process, const Chunks& chunks);
  // Marks the files as whole.
  void finish();

 private:
  std::filesystem::path profile_;
  std::map<std::pair<std::string, uint32_t>, format::ChunkWriter> files_;
};

}  // namespace warpglass::record
