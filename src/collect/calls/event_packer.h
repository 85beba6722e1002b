#pragma once

#include <span>
#include <vector>

#include "collect/core/recording.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::collect {

// Turns the records of one buffer's streams into blocks of events, and writes them. Blocks are
// small enough to be made within a core's cache.
class EventPacker {
 public:
  EventPacker(Recording& recording, uint32_t context, uint32_t buffer)
      : recording_(recording), block_{context, buffer} {}

  // The next records of a stream. Returns how many it used: all but those of an unfinished
  // WarpStart at the end.
  size_t add(uint32_t stream, std::span<const instrument::Record> records);
  void flush();

 private:
  void add_start(uint32_t stream, const instrument::WarpStart& start);
  void add_events(uint32_t stream, std::span<const instrument::Record> records);

  Recording& recording_;
  format::EventBlock block_;
  std::vector<format::Launch> launches_;
  uint32_t known_site_ = kWaitSite;
};

}  // namespace warpglass::collect
