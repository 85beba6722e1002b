#pragma once

#include <array>
#include <span>
#include <vector>

#include "collect/recording.h"
#include "instrument/channel_layout.h"

namespace warpglass::collect {

// Turns the records of one ring into blocks of events, sorted by warp, and writes them. It holds
// at most one block, of about 1 MiB.
class EventPacker {
 public:
  EventPacker(Recording& recording, uint32_t context, uint32_t ring)
      : recording_(recording), context_(context), ring_(ring) {}

  void add(std::span<const instrument::Record> records);
  void flush();

 private:
  struct OpenRun {
    uint32_t key = UINT32_MAX;
    uint32_t index = 0;
  };

  void add_event(uint32_t run, uint64_t time_ns, uint32_t site, uint32_t lanes);
  void add_warp_start(const instrument::WarpStart& start);
  uint32_t open_run(uint32_t key);
  uint32_t run_of(uint32_t key);

  Recording& recording_;
  uint32_t context_;
  uint32_t ring_;
  uint64_t latest_ns_ = 0;
  uint32_t last_entry_site_ = 0;
  std::vector<instrument::Record> partial_start_;

  std::vector<format::WarpRun> runs_;
  std::vector<format::Event> events_;
  std::vector<uint32_t> run_of_event_;
  std::vector<format::Launch> launches_;
  // A warp that is pushed out by another with a like key just begins a further run.
  std::array<OpenRun, 1024> open_runs_{};
};

}  // namespace warpglass::collect
