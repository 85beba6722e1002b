// Probes: a few lines of CUDA C++ that `warpglass record --probe FILE` runs inside the kernels of
// an unmodified program. See docs/reference/probes.md.
//
//   #include <warpglass/probe.cuh>
//   using namespace warpglass::probe;
//
//   __device__ Counter<By::kSite> misaligned;
//
//   WARPGLASS_PROBE(kGlobalLoad | kGlobalStore, at) {
//     if (is_leader() && at.address() % 128 != 0) misaligned.add(at);
//   }
//
// A probe computes with integers in registers. It never splits the warp: both sides of an `if` are
// passed through in turn, and "the lanes" below are those that are on the side at hand.
#pragma once

#include <warpglass/probe/storage.cuh>

namespace warpglass::probe {

// Where a probe runs; combine them with |. It runs before the instruction, in the lanes that will
// execute it, unless said otherwise.
enum Where : unsigned {
  kKernelEntry = 1U << 0,
  kKernelExit = 1U << 1,
  kFunctionEntry = 1U << 2,  // of device functions that were not inlined
  kFunctionExit = 1U << 3,
  kBasicBlock = 1U << 4,  // a run of instructions that the same lanes pass through together
  kGlobalLoad = 1U << 5,
  kGlobalStore = 1U << 6,
  kGlobalAtomic = 1U << 7,
  kSharedLoad = 1U << 8,
  kSharedStore = 1U << 9,
  kSharedAtomic = 1U << 10,
  kBranch = 1U << 11,   // also calls and returns; in all active lanes, see Site::taken
  kBarrier = 1U << 12,  // __syncthreads and its like
  kAfterBarrier = 1U << 13,
  kFloatingPoint = 1U << 14,  // arithmetic of any precision, with that of the tensor cores
  kInstruction = 1U << 15,    // each one
  kWait = 1U << 16,  // for a barrier of any kind, for wgmma or copies, or for an earlier kernel
  kAfterWait = 1U << 17,
  kAsyncCopy = 1U << 18,  // cp.async and TMA
  kProduct = 1U << 19,    // mma and wgmma

  kAtomic = kGlobalAtomic | kSharedAtomic,
  kGlobalAccess = kGlobalLoad | kGlobalStore | kGlobalAtomic,
  kSharedAccess = kSharedLoad | kSharedStore | kSharedAtomic,
};

// The place in the program at which a probe is running. All but address(), taken() and way() are
// known when the probe is put there, so a test of them costs nothing.
class Site {
 public:
  // Unique among the places of one kernel and the functions that it calls.
  __device__ unsigned number() const { return facts_.number; }
  // Which of the probe's places this is.
  __device__ bool is(unsigned where) const { return (facts_.where & where) != 0; }
  // This lane's address, and the bytes that it accesses. A shared address is an offset. Both are 0
  // unless the place is a load, a store or an atomic.
  __device__ unsigned long long address() const { return facts_.address; }
  __device__ unsigned width() const { return facts_.width; }
  // At kBranch: whether this lane jumps; and a number that lanes share if they go the same way.
  __device__ bool taken() const { return facts_.way != 0; }
  __device__ unsigned way() const { return facts_.way; }
  // At kBasicBlock its length, and elsewhere 1.
  __device__ unsigned instructions() const { return facts_.instructions; }

  __device__ explicit Site(const detail::Facts& facts) : facts_(facts) {}

 private:
  detail::Facts facts_;
};

// Who is running. thread(), block() and warp() are linear: in the block, and in the grid.
__device__ inline unsigned lane() { return detail::lane_id(); }
__device__ inline unsigned thread() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__device__ inline unsigned block() {
  return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
__device__ inline unsigned warp() {
  return block() * ((blockDim.x * blockDim.y * blockDim.z + 31) / 32) + thread() / 32;
}
__device__ inline unsigned sm() { return detail::sm_id(); }

// The GPU's timer, which all SMs share and which steps by 32 ns or more; and this SM's own clock.
__device__ inline unsigned long long time_ns() { return detail::global_timer(); }
__device__ inline unsigned long long cycles() { return clock64(); }

// Masks of lanes: the active ones; those in which a condition holds; those with this lane's value.
__device__ inline unsigned lanes() { return __activemask(); }
__device__ inline unsigned lanes_where(bool holds) { return __ballot_sync(lanes(), holds); }
__device__ inline unsigned lanes_sharing(unsigned long long value) {
  return __match_any_sync(lanes(), value);
}
// Those of `mask` that come before this lane.
__device__ inline unsigned lanes_before(unsigned mask) { return mask & detail::lanes_below(); }
// True in the lowest lane of `mask`, which must hold this one: for what is done once for a warp.
__device__ inline bool is_leader(unsigned mask = lanes()) { return lanes_before(mask) == 0; }
// The value that an active lane has.
template <typename Integer>
__device__ Integer from_lane(Integer value, unsigned lane) {
  return __shfl_sync(lanes(), value, lane);
}

// What the rows of a figure stand for.
enum class By : unsigned {
  kSite = 0,
  kInstruction = 1,  // as kSite, but each instruction of a basic block gets the block's value
  kWarp = 2,
  kBlock = 3,
  kSm = 4,
};

namespace detail {
template <By kBy>
__device__ Word* row(const Storage& storage, const Site& at, unsigned words) {
  if (kBy == By::kWarp) return storage.bounded_row(warp(), words);
  if (kBy == By::kBlock) return storage.bounded_row(block(), words);
  if (kBy == By::kSm) return storage.bounded_row(sm(), words);
  return storage.row_for_sm(at.number(), words);
}
}  // namespace detail

// Figures are __device__ variables, and the report shows them under their names. Each lane that
// makes a call counts. Values are unsigned and wrap at 2^64.

template <By kBy>
class Counter {
 public:
  __device__ void add(const Site& at, unsigned long long amount = 1) const {
    detail::add(detail::row<kBy>(storage_, at, 1), amount);
  }

 private:
  detail::Storage storage_{detail::Kind::kCounter, static_cast<unsigned>(kBy), 1};
};

// Counts values from 0 to kBuckets - 1. The last bucket also takes all larger ones.
template <By kBy, unsigned kBuckets>
class Histogram {
  static_assert(kBuckets >= 1 && kBuckets <= 256, "a histogram has 1 to 256 buckets");

 public:
  __device__ void add(const Site& at, unsigned bucket, unsigned long long amount = 1) const {
    detail::add(detail::row<kBy>(storage_, at, kBuckets) + min(bucket, kBuckets - 1), amount);
  }

 private:
  detail::Storage storage_{detail::Kind::kHistogram, static_cast<unsigned>(kBy), kBuckets};
};

template <By kBy>
class Maximum {
 public:
  __device__ void add(const Site& at, unsigned long long value) const {
    detail::raise(detail::row<kBy>(storage_, at, 1), value);
  }

 private:
  detail::Storage storage_{detail::Kind::kMaximum, static_cast<unsigned>(kBy), 1};
};

// The largest value of a launch less its smallest, summed over the launches: given times, the time
// from the first to the last.
template <By kBy>
class Span {
 public:
  __device__ void add(const Site& at, unsigned long long value) const {
    detail::Word* const ends = detail::row<kBy>(storage_, at, 2);
    detail::raise(ends, ~value);
    detail::raise(ends + 1, value);
  }

 private:
  detail::Storage storage_{detail::Kind::kSpan, static_cast<unsigned>(kBy), 2};
};

// Records of your own. Each also has its launch, site, block and thread. Those that do not fit in
// the buffer are dropped and counted.
//   __device__ Records<2> accesses{"address, width"};
template <unsigned kFields>
class Records {
  static_assert(kFields >= 1 && kFields <= 6, "a record has 1 to 6 fields");

 public:
  template <unsigned kLength>
  __device__ constexpr explicit Records(const char (&field_names)[kLength]) {
    static_assert(kLength <= sizeof names_, "the names of the fields are too long");
    for (unsigned i = 0; i < kLength; ++i) names_[i] = field_names[i];
  }

  template <typename... Integers>
  __device__ void add(const Site& at, Integers... values) const {
    static_assert(sizeof...(values) == kFields, "give one value for each field");
    const unsigned writers = lanes();
    detail::Word first = 0;
    if (is_leader(writers)) first = storage_.reserve(__popc(writers));
    const detail::Word slot = from_lane(first, __ffs(writers) - 1) + __popc(lanes_before(writers));
    if (slot >= storage_.rows()) return;
    detail::Word* next = storage_.record(static_cast<unsigned>(slot), kFields + 1);
    detail::store(next, detail::Word{block()} << 32 | at.number() << 10 | thread());
    (detail::store(++next, static_cast<detail::Word>(values)), ...);
  }

 private:
  detail::Storage storage_{detail::Kind::kRecords, 0, kFields};
  char names_[160]{};
};

}  // namespace warpglass::probe

// WARPGLASS_PROBE(where, at) { ... } defines a probe, in which `at` is the const Site&. A file may
// have several, which share its figures.
#define WARPGLASS_PROBE(where, at) WARPGLASS_DETAIL_EXPAND(where, at, __LINE__)
#define WARPGLASS_DETAIL_EXPAND(where, at, id) WARPGLASS_DETAIL_PROBE(where, at, id)
#define WARPGLASS_DETAIL_PROBE(places, at, id)                                               \
  static __device__ __forceinline__ void warpglass_body_##id(const warpglass::probe::Site&); \
  extern "C" {                                                                               \
  __device__ unsigned warpglass_where_##id = (places);                                       \
  __device__ void warpglass_probe_##id(unsigned number, unsigned where, unsigned width,      \
                                       unsigned instructions, unsigned way,                  \
                                       unsigned long long address) {                         \
    warpglass_body_##id(                                                                     \
        warpglass::probe::Site({number, where, width, instructions, way, address}));         \
  }                                                                                          \
  }                                                                                          \
  static __device__ __forceinline__ void warpglass_body_##id(                                \
      [[maybe_unused]] const warpglass::probe::Site& at)
