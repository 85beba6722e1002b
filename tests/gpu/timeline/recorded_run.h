#pragma once

#include "base/process.h"
#include "format/timeline/codec.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

// All of one process's file, read without the model.
struct RecordedProcess : format::timeline::Batch {
  format::Process description;
  std::vector<std::string> names{""};
  std::vector<format::timeline::Gpu> gpus;
  std::map<uint32_t, std::string> thread_names;
  std::map<uint32_t, std::string> stream_names;
  std::map<uint64_t, format::timeline::Window> windows;
  std::map<format::timeline::Correlation, format::timeline::Call> call_of;
  std::vector<format::Loss> losses;
  bool ended = false;
  uint64_t bytes = 0;

  [[nodiscard]] size_t launches_of(const std::string& part_of_name) const;
  [[nodiscard]] const format::timeline::Range& range(const std::string& name) const;
  // It ended in order without a loss, and all its work lies after the start of its call.
  void expect_whole() const;
};

// `warpglass record FLAGS -- PROGRAM`, within `wrapper`. It skips the test if there is no GPU.
class RecordedRun {
 public:
  explicit RecordedRun(const std::vector<std::string>& program,
                       const std::vector<std::string>& flags = {},
                       const std::vector<std::string>& wrapper = {});
  RecordedRun(const RecordedRun&) = delete;
  RecordedRun& operator=(const RecordedRun&) = delete;
  ~RecordedRun();

  [[nodiscard]] const RecordedProcess& only() const;
  [[nodiscard]] std::string table_as_csv(const std::string& name) const;

  Captured result;
  std::vector<RecordedProcess> processes;  // those with a timeline
  size_t other_files = 0;

 private:
  ScratchFolder scratch_;
  std::string profile_ = scratch_ / "größe 'run'.wgp";
};

std::vector<std::string> timeline_case(const std::string& name);
std::string example_program(const std::string& name);

}  // namespace warpglass::test
