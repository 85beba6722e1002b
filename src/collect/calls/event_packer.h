#pragma once

#include <span>
#include <vector>

#include "collect/calls/fold_chooser.h"
#include "collect/calls/stamp_table.h"
#include "collect/core/recording.h"
#include "instrument/calls/channel_layout.h"

namespace warpglass::collect {

// Turns the records of one buffer's streams into chunks of events, and writes them.
class EventPacker {
 public:
  EventPacker(Recording& recording, FoldChooser& folding, const StampTable& stamps,
              uint32_t context, uint32_t buffer)
      : recording_(recording),
        folding_(folding),
        stamps_(stamps),
        runs_(buffer),
        context_(context),
        encoder_(context, buffer) {}

  // The next words of a stream. Returns how many it used: all but those at the end that need later
  // ones, such as an unfinished WarpStart.
  size_t add(uint32_t stream, std::span<const instrument::PageWord> words);
  void flush();

 private:
  size_t add_stamped(uint32_t stream, std::span<const instrument::Record> slots);
  size_t add_records(uint32_t stream, std::span<const instrument::Record> records);
  format::WarpIdentity note_start(const instrument::Record* first_slot);
  void add_run(const format::WarpRun& run, const instrument::Record* first);

  Recording& recording_;
  FoldChooser& folding_;
  const StampTable& stamps_;
  std::vector<instrument::Record> room_;
  std::array<instrument::Record, instrument::kStreams> last_slots_{};
  std::array<uint64_t, instrument::kStreams> last_ns_{};  // only where there are stamps
  uint32_t runs_;  // buffers start apart, so that the sample is not of one moment
  uint32_t context_;
  format::EventEncoder encoder_;
  std::vector<format::Launch> launches_;
  uint32_t known_site_ = kWaitSite;
};

}  // namespace warpglass::collect
