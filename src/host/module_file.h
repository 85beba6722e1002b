#pragma once

#include <elf.h>

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/frame_rule.h"
#include "host/system_files.h"

namespace warpglass::host {

// What tells a file from one that later takes its path. All zero for one that is gone.
struct FileVersion {
  uint64_t inode = 0;
  uint64_t modified_ns = 0;

  auto operator<=>(const FileVersion&) const = default;  // NOLINT(modernize-use-nullptr)
};

FileVersion version_of(const std::string& path);

// A program or library, opened at its first use and then kept open, since it may be deleted before
// the run ends. It is read, not mapped: a file that is overwritten must not end the recorder.
class ModuleFile {
 public:
  static constexpr const char* kKernelCode = "[vdso]";

  ModuleFile(std::string path, FileVersion version) : path_(std::move(path)), version_(version) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  // Negative if the file cannot be read, or is no longer the one that ran.
  int unchanged_descriptor();
  uint64_t address_at(uint64_t file_offset);
  FrameRule rule_at(uint64_t address);
  // Whether the instruction whose last byte is at `call` calls the function that has `inside`.
  bool calls_directly(uint64_t call, uint64_t inside);

 private:
  ModuleBytes bytes();
  void open_once();
  uint8_t byte_at(uint64_t address);

  std::string path_;
  FileVersion version_;
  bool tried_ = false;
  Descriptor file_;
  std::vector<Elf64_Phdr> segments_;
  uint64_t frame_index_ = 0;
  std::unordered_map<uint64_t, FrameRule> rules_;
  uint64_t window_offset_ = UINT64_MAX;
  std::array<uint8_t, 512> window_{};
};

}  // namespace warpglass::host
