#pragma once

#include <set>

#include "host/host_writer.h"
#include "host/spool_layout.h"

namespace warpglass::host {

// The recorder's end of the spool. The program can write anything there, so all is checked.
class SpoolReader {
 public:
  // Throws Error if the memory cannot be had.
  SpoolReader();

  // The value of kSpoolVariable.
  [[nodiscard]] const std::string& setting() const { return setting_; }

  void drain(HostWriter& writer);
  // Frees the blocks of threads that have ended. Gives the processes that still hold one.
  std::set<uint32_t> sweep();

 private:
  void read_block(uint32_t index, HostWriter& writer);
  uint32_t module_number(uint32_t in_spool, HostWriter& writer);

  Descriptor file_;
  std::string setting_;
  std::shared_ptr<Spool> spool_;
  std::vector<uint32_t> words_read_ = std::vector<uint32_t>(Spool::kBlocks);
  std::vector<uint32_t> module_numbers_ = std::vector<uint32_t>(Spool::kModules);
  std::vector<WalkedFrame> frames_;
};

}  // namespace warpglass::host
