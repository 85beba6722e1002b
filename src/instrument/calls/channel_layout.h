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

// A record's `tagged` word is lap << 24 | site. The lap tells a new record from the one that stood
// in the same slot before.
constexpr uint32_t kLapShift = 24;
constexpr uint32_t kFieldMask = (1U << kLapShift) - 1;
constexpr uint32_t kWarpStartFlag = 1U << 23;
constexpr uint32_t kSiteLimit = kWarpStartFlag;

struct alignas(16) Record {
  uint32_t key;  // bits 32 to 39 of the time << 24 | the warp's key
  uint32_t tagged;
  uint32_t time_low;
  uint32_t lanes;
};

// What a warp writes as it starts, in four slots in a row.
struct WarpStart {
  Record entry;  // with kWarpStartFlag

  uint32_t time_high;
  uint32_t tagged_place;  // sm * 32 + the warp's index in its block
  uint32_t launch;
  uint32_t block;

  uint32_t waited_ns;
  uint32_t tagged_unused;
  uint64_t grid_id;

  uint32_t block_xy;  // y << 16 | x
  uint32_t tagged_block_z;
  uint32_t grid_x;
  uint32_t grid_yz;  // z << 16 | y
};
constexpr uint32_t kWarpStartSlots = sizeof(WarpStart) / sizeof(Record);

// A ring's header, in GPU memory; its records follow. Slots are numbered without end, modulo 2^32.
struct alignas(128) RingHeader {
  uint32_t head;   // the next slot to be reserved
  uint32_t limit;  // slots before this are known to be free
  uint32_t next_key;
  uint32_t next_push;
  uint64_t host_side;  // the address of its HostSide
};

// A copy of one record, in two halves that each say which slot they belong to.
struct MailboxEntry {
  Record first;   // with the slot's number in place of `lanes`
  Record second;  // the same, and with the lanes in place of `key`
};
constexpr uint32_t kMailboxEntries = 1024;
constexpr uint32_t kPushBatch = 32;

enum class ReaderState : uint32_t {
  kNormal = 0,
  kPushWanted = 1,  // the host cannot copy just now: waiting warps send the oldest records
  kAbandoned = 2,   // nobody reads any more, so nobody is to wait
};

// A ring's side in host memory, which both can reach without a call to the driver.
struct HostSide {
  uint32_t consumed;  // all slots before this are free
  ReaderState state;
  alignas(128) std::array<MailboxEntry, kMailboxEntries> mailbox;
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
  alignas(128) std::array<uint64_t, kMaxSms> ring_of_sm;
};

// For single probes, the top of each thread's stack has its ring (0: untraced) and its key.
constexpr int32_t kThreadRingOffset = -16;
constexpr int32_t kThreadKeyOffset = -8;
constexpr uint32_t kThreadStateBytes = 16;

// With the registers that a probe saves below the stack pointer.
constexpr uint32_t kProbeStackBytes = 96;
// Probes use R0 to R21, and the hardware keeps two more. Up to 32 never limit occupancy.
constexpr uint32_t kProbeRegisters = 24;
// The lowest that a probe changes where the code has not been analysed.
constexpr uint32_t kFirstBlindRegister = 4;

constexpr uint32_t kDefaultRingSlots = 1 << 20;

}  // namespace warpglass::instrument
