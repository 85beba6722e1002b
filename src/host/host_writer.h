#pragma once

#include <deque>
#include <map>

#include "format/disk_watch.h"
#include "format/host/records.h"
#include "host/module_file.h"
#include "host/stack_table.h"

namespace warpglass::host {

using format::host::Event;

// The part of the run that is kept.
struct TimeWindow {
  uint64_t start_ns = 0;
  uint64_t end_ns = UINT64_MAX;

  [[nodiscard]] bool meets(uint64_t from_ns, uint64_t to_ns) const {
    return to_ns >= start_ns && from_ns < end_ns;
  }
};

// Writes the host's file. It holds one chunk of events, a bounded table of stacks, and each code
// address that it has seen. A failed write throws Error once; later ones are dropped.
class HostWriter {
 public:
  HostWriter(const std::filesystem::path& file, const format::host::Run& run, TimeWindow window);

  [[nodiscard]] const TimeWindow& window() const { return window_; }
  StackTable& stacks() { return stacks_; }
  format::host::Lost& lost() { return lost_; }

  // A number for frames; 0 if there are too many modules.
  uint32_t module_number(const std::string& path, FileVersion version);
  ModuleFile& module(uint32_t number) { return modules_[number - format::host::kFirstModule]; }

  void name_thread(uint32_t pid, uint32_t tid, std::string name);
  // Cuts it to the window.
  void add(Event event);
  void flush();
  // Resolves the symbols, and marks the file as complete.
  void finish();

 private:
  void write_symbols(uint32_t number, const std::vector<uint64_t>& addresses);

  format::ChunkWriter file_;
  format::DiskWatch disk_;
  bool has_room_ = true;  // if not, the file gets no end, which readers report
  TimeWindow window_;
  std::deque<ModuleFile> modules_;
  std::map<std::pair<std::string, FileVersion>, uint32_t> module_numbers_;
  StackTable stacks_;
  format::host::Definitions definitions_;
  std::vector<Event> events_;
  format::host::Lost lost_;
  format::host::Lost lost_written_;
};

}  // namespace warpglass::host
