#pragma once

#include <span>
#include <vector>

#include "collect/core/recording.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::collect {

// Turns the records of one ring into blocks of events, sorted by warp, and writes them. Blocks are
// small enough to be made within a core's cache; fewer records than make one are held back.
class EventPacker {
 public:
  EventPacker(Recording& recording, uint32_t context, uint32_t ring)
      : recording_(recording), context_(context), ring_(ring) {}

  void add(std::span<const instrument::Record> records);
  void flush();

 private:
  // Returns how many records it used: all but those of an unfinished WarpStart at the end.
  size_t write_block(std::span<const instrument::Record> records);

  Recording& recording_;
  uint32_t context_;
  uint32_t ring_;
  uint64_t latest_ns_ = 0;
  std::vector<instrument::Record> held_;
};

}  // namespace warpglass::collect
