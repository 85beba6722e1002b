#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"

// The payload of a kEvents chunk: a stretch of one GPU buffer, sorted by warp.
namespace warpglass::format {

// Some lanes of a warp passed a site.
struct Event {
  uint64_t time_ns = 0;  // the GPU's global timer
  uint32_t site = 0;     // a site number, or kWaitSite
  uint32_t lanes = 0;

  bool operator==(const Event&) const = default;
};

struct WarpIdentity {
  uint32_t launch = 0;  // Launch::number
  uint32_t block = 0;   // linear index in the grid
  uint32_t warp = 0;    // in the block
  uint32_t sm = 0;

  bool operator==(const WarpIdentity&) const = default;
};

// The next `events` events of one warp, in the order in which they happened.
struct WarpRun {
  uint32_t key = 0;  // names the warp within its buffer, from its start to its exit
  uint32_t events = 0;
  // Present where the warp starts: the run's first event is then its kKernelEntry, with all of its
  // lanes. Only kWaitSite events with the same key can come earlier.
  std::optional<WarpIdentity> start;

  bool operator==(const WarpRun&) const = default;
};

// The chunks of one (context, buffer) stand in order; those of different buffers interleave
// freely. All warps of a block, and all blocks of an SM, use the same buffer.
struct EventBlock {
  uint32_t context = 0;
  uint32_t buffer = 0;
  std::vector<WarpRun> runs;
  std::vector<Event> events;  // the runs' events, one run after the other

  bool operator==(const EventBlock&) const = default;
};

constexpr size_t kMaxEventsInBlock = size_t{1} << 20;

// The columns in the result are compressed already.
Bytes encode(const EventBlock& block);

// EventBlock::buffer, without decoding the rest. Throws Error for a damaged payload.
uint32_t buffer_of_events(ByteView payload);

// Overwrites `block`, to reuse its memory. Throws Error for a damaged payload.
void decode_events(ByteView payload, EventBlock& block);

}  // namespace warpglass::format
