#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/compression.h"

// The payload of a kEvents chunk: a stretch of one GPU buffer, warp by warp.
namespace warpglass::format {

// Some lanes of a warp passed a site.
struct Event {
  uint64_t time_ns = 0;  // the GPU's global timer
  uint32_t site = 0;     // a site number, with any repeats of the call, or kWaitSite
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

// The runs of one (context, buffer, key) stand in order; all others interleave
// freely. All warps of a block, and all blocks of an SM, use the same buffer.
struct EventBlock {
  uint32_t context = 0;
  uint32_t buffer = 0;
  std::vector<WarpRun> runs;
  std::vector<Event> events;  // the runs' events, one run after the other

  bool operator==(const EventBlock&) const = default;
};

constexpr size_t kMaxEventsInBlock = size_t{1} << 20;

// Remembers the two sites that last came after each history of sites: code mostly takes the same
// way again.
class SitePredictor {
 public:
  // The site before a return tells the caller, and so what comes next.
  static uint32_t history(uint32_t site, uint32_t site_before) { return site + 75 * site_before; }
  std::array<uint32_t, 2>& after(uint32_t history) {
    return successors_[history % successors_.size()];
  }

 private:
  std::array<std::array<uint32_t, 2>, 2048> successors_{};
};

// Makes payloads run by run, without a copy of the events. It sets the pace of a long trace.
class EventEncoder {
 public:
  EventEncoder(uint32_t context, uint32_t buffer) : context_(context), buffer_(buffer) {}

  // `events` are the run's. Returns false, and adds nothing, if their times need a finer step than
  // the payload has: the next payload will take them.
  [[nodiscard]] bool add(const WarpRun& run, std::span<const Event> events);
  // Gives the payload, whose columns are compressed already, and begins the next one.
  Bytes finish();

  [[nodiscard]] size_t event_count() const { return event_count_; }
  [[nodiscard]] uint64_t first_ns() const { return first_ns_; }
  [[nodiscard]] uint64_t last_ns() const { return last_ns_; }
  // Makes the step fine enough for these events. Call it only before a payload's first run.
  void allow_for(std::span<const Event> events);

 private:
  void add_events(std::span<const Event> events);

  uint32_t context_;
  uint32_t buffer_;
  std::array<Bytes, 6> columns_;
  std::array<Redundancy, 6> redundancies_{};
  uint32_t payloads_ = 0;
  SitePredictor predictor_;
  uint64_t base_ns_ = 0;
  unsigned shift_ = 10;  // the timer's step is a power of two, whose zero bits need no storing
  uint32_t previous_key_ = 0;
  size_t event_count_ = 0;
  uint64_t first_ns_ = UINT64_MAX;
  uint64_t last_ns_ = 0;
};

Bytes encode(const EventBlock& block);

// EventBlock::buffer, without decoding the rest. Throws Error for a damaged payload.
uint32_t buffer_of_events(ByteView payload);

// Overwrites `block`, to reuse its memory. Throws Error for a damaged payload.
void decode_events(ByteView payload, EventBlock& block);

}  // namespace warpglass::format
