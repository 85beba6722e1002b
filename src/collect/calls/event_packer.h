#pragma once

#include <span>
#include <vector>

#include "collect/calls/fold_chooser.h"
#include "collect/core/recording.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::collect {

// Turns the records of one buffer's streams into chunks of events, and writes them.
class EventPacker {
 public:
  EventPacker(Recording& recording, FoldChooser& folding, uint32_t context, uint32_t buffer)
      : recording_(recording),
        folding_(folding),
        runs_(buffer),
        context_(context),
        encoder_(context, buffer) {}

  // The next records of a stream. Returns how many it used: all but those of an unfinished
  // WarpStart at the end.
  size_t add(uint32_t stream, std::span<const instrument::Record> records);
  void flush();

 private:
  format::WarpIdentity note_start(const instrument::Record* first_slot);
  void add_run(const format::WarpRun& run, const instrument::Record* first);

  Recording& recording_;
  FoldChooser& folding_;
  uint32_t runs_;  // buffers start apart, so that the sample is not of one moment
  uint32_t context_;
  format::EventEncoder encoder_;
  std::vector<format::Launch> launches_;
  uint32_t known_site_ = kWaitSite;
};

}  // namespace warpglass::collect
