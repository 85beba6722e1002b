#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The memory that probes and the collector share. docs/contributing/instrumentation.md explains the
// protocol.
namespace warpglass::instrument {

// The __device__ variable that the rewriter adds. It holds the address of the context's Control,
// and while it is 0 the probes record nothing.
constexpr const char* kControlVariable = "__warpglass_control";

constexpr uint32_t kWarpStartFlag = 1U << 23;
constexpr uint32_t kSiteLimit = kWarpStartFlag;

// Each slot of a page starts with a time, which tells it from what the page held before.
struct alignas(16) Record {
  uint64_t time_ns;
  uint32_t site;  // as in format::Event
  uint32_t lanes;
};

// Pages are read in words. A Record takes two, and is aligned unless it follows a brief record.
using PageWord = uint64_t;
constexpr uint32_t kWordsInRecord = sizeof(Record) / sizeof(PageWord);

// A brief record takes one word: the low half of its time, and its site with this flag, which no
// time has. Its lanes and the high half are those of the record before. With kWaitSite, it is only
// padding.
constexpr uint32_t kBriefFlag = 1U << 31;
constexpr bool is_brief(PageWord word) { return (word >> 32 & kBriefFlag) != 0; }

// What a warp writes as it starts, in one page.
struct WarpStart {
  struct Slot {
    uint64_t time_ns;
    uint32_t first;
    uint32_t second;
  };
  // kWarpStartFlag | block z << 16 | sm * 32 + the warp's index in its block; block y << 16 | x
  Slot place_and_size;
  Slot launch_and_block;  // the launch's number, and the block's linear index
  Slot grid_id;           // its halves
  Slot grid_size;         // x; z << 16 | y
  Record entry;
};
constexpr uint32_t kWarpStartSlots = sizeof(WarpStart) / sizeof(Record);
constexpr bool starts_warp(const Record& slot) { return (slot.site & kWarpStartFlag) != 0; }

// Slots with stamps follow the records of some sites. Each has the record's time, and then the low
// words of two earlier times.
constexpr uint32_t kStampsInSlot = 2;
constexpr uint32_t kMostStamps = 26;  // they fit in a page of 16 slots
constexpr uint32_t kNoStamp = 1;      // the warp did not pass there; the timer's values are even
constexpr uint32_t slots_of_stamps(size_t stamps) {
  return static_cast<uint32_t>((stamps + kStampsInSlot - 1) / kStampsInSlot);
}

// A sequence of pages, which one warp at a time writes to. The next warp goes on in the same page.
struct alignas(32) Stream {
  uint64_t cursor;  // the address of the next slot; a page never straddles a multiple of 2^32
  // The low word of the address of the page's last slot, which stays empty. So the cursor's low
  // word never wraps, and a probe can store below a cursor that it has moved on.
  uint32_t end;
  uint32_t claims;  // not 0 while a warp has it
  uint32_t live_lanes;
  uint32_t unused;
  uint64_t scratch;
};

// An SM holds 64 warps. The others are for warps that the GPU has moved, and that keep their
// stream.
constexpr uint32_t kWarpsInSm = 64;
constexpr uint32_t kStreams = 127;

// One SM's buffer has this in GPU memory. It is aligned to its size, so a stream leads to it.
struct alignas(4096) StreamTable {
  std::array<Stream, kStreams> streams;
  uint64_t host_side;  // the address of its HostSide
  uint32_t ticket_mask;
  uint32_t next_ticket;
  uint64_t control;  // the address of the context's Control
};
static_assert(sizeof(StreamTable) == 4096);

// A stream that needs a page draws the next ticket. The host's grant for that tells it which page.
struct alignas(16) Grant {
  static constexpr uint32_t kBytesMask = 0xffff;
  // What the page holds could pass for new records, so the warp clears it.
  static constexpr uint32_t kClearFirst = 1U << 29;
  // The page still holds records that the host cannot fetch just now, so the warp sends them.
  static constexpr uint32_t kSendFirst = 1U << 30;
  // Nobody reads any more, so nobody is to wait.
  static constexpr uint32_t kForAnyTicket = 1U << 31;

  uint64_t page;
  uint32_t ticket;
  uint32_t bytes_and_flags;
};

// The warp's answer: its stream has left its last page, and has opened the granted one.
struct alignas(16) Receipt {
  uint64_t time_ns;  // after all that the page held, and not after any new record but the first
  uint32_t ticket;
  uint32_t cursor_and_stream;  // the low halves of the old cursor and of the stream's address
};

struct Ticket {
  Grant grant;
  Receipt receipt;
};

constexpr uint32_t kSmallestPageBytes = 128;
constexpr uint32_t kUsualPageBytes = 8 << 10;
// For phases, since all of a pipeline waits while one of its warps turns a page.
constexpr uint32_t kLargestPageBytes = 32 << 10;
// More than there are streams, since each of those may hold one.
constexpr uint32_t kFewestPages = 256;
constexpr uint32_t kMailboxBytes = kLargestPageBytes;

// A buffer's side in host memory, which both can reach without a call to the driver. As many
// Tickets follow it as the buffer has pages.
struct alignas(128) HostSide {
  // The pages that were sent, by ticket.
  std::array<PageWord, kMailboxBytes / sizeof(PageWord)> mailbox;
  uint32_t wanted_ticket;  // of some warp that has had to wait
};

// Tells launches apart that share a grid id, as the replays of a graph node do.
struct LaunchTicket {
  uint32_t started_warps;
  uint32_t round;
  uint32_t published_round;   // round + 1, once the launch's first warp has set the next word
  uint32_t published_launch;  // its number, or 0 if it is not selected
};

constexpr uint32_t kMaxSms = 1024;
constexpr uint32_t kLaunchTickets = 1 << 19;
constexpr uint32_t kMostFoldGroups = 1 << 16;

// Each launch adds one to the counter, and is traced if that was from `skip` to before skip +
// count. Without a counter, no launch is numbered or traced.
struct LaunchChoice {
  uint64_t counter;  // the address of a count of launches that all contexts share
  uint32_t skip;
  uint32_t count;
};

// One for each context, in GPU memory. The tickets follow it, indexed by the low bits of grid ids.
struct Control {
  LaunchChoice launch_choice;
  // A block is sampled if rotr(block * inverse, shift) <= limit: a test for a multiple of N that
  // needs no division.
  uint32_t sample_inverse;
  uint32_t sample_shift;
  uint32_t sample_limit;
  uint32_t launches;
  uint32_t own_selection_counter;  // stands in for the shared one where all launches are selected
  alignas(128) std::array<uint64_t, kMaxSms> streams_of_sm;
  // See folding.h. A warp reads its word as it starts, and whenever it turns a page.
  std::array<uint64_t, kMostFoldGroups> folded;
};

// Without quick probes, the top of each thread's stack has its stream's address, or 0 if untraced.
constexpr int32_t kThreadStreamOffset = -16;
constexpr uint32_t kThreadStateBytes = 16;

// With the registers that a probe saves below the stack pointer.
constexpr uint32_t kProbeStackBytes = 96;

}  // namespace warpglass::instrument
