#include "collect/calls/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "binary/elf/fatbin.h"
#include "collect/calls/call_rewriter.h"
#include "cuda/embedded_image.h"
#include "instrument/calls/rewriter.h"

WARPGLASS_EMBED_IMAGE(warpglass_calibration_image, IMAGE_PATH);

namespace warpglass::collect {
namespace {

constexpr const char* kAction = "time the probes";
constexpr unsigned kCalls = 256;
constexpr unsigned kRecordsPerCall = 2;
constexpr unsigned kBlocksPerSm = 4;
constexpr int kRuns = 3;

struct BlockTime {
  uint32_t sm;
  uint32_t nanoseconds;
  uint32_t cycles;
  uint32_t cycles_of_quickest_call;
};

class LoadedCubin {
 public:
  LoadedCubin(const Bytes& cubin, const Channel& channel) : channel_(channel) {
    cuda::check(cuda::driver().cuModuleLoadData(&module_, cubin.data()), kAction);
    CUdeviceptr variable = 0;
    if (cuda::driver().cuModuleGetGlobal(&variable, nullptr, module_,
                                         instrument::kControlVariable) == CUDA_SUCCESS) {
      channel.connect(variable);
    }
  }
  LoadedCubin(const LoadedCubin&) = delete;
  LoadedCubin& operator=(const LoadedCubin&) = delete;
  ~LoadedCubin() { cuda::driver().cuModuleUnload(module_); }

  // The kernel's first parameter is where it writes its results. Those that it leaves out are 0.
  template <typename Result, typename... Arguments>
  std::span<Result> run(const char* name, unsigned blocks, unsigned threads, size_t result_count,
                        Arguments... arguments) const {
    const auto room = std::as_writable_bytes(channel_.staging());
    if (result_count * sizeof(Result) > room.size()) fail("cannot {}: too many SMs", kAction);
    const std::span results(reinterpret_cast<Result*>(room.data()), result_count);
    std::ranges::fill(results, Result{});
    CUdeviceptr on_device = 0;
    cuda::check(cuda::driver().cuMemHostGetDevicePointer(&on_device, results.data(), 0), kAction);
    std::array<void*, 1 + sizeof...(arguments)> pointers{&on_device, &arguments...};
    CUfunction kernel = nullptr;
    cuda::check(cuda::driver().cuModuleGetFunction(&kernel, module_, name), kAction);
    cuda::check(cuda::driver().cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0,
                                              channel_.stream(), pointers.data(), nullptr),
                kAction);
    cuda::check(cuda::driver().cuStreamSynchronize(channel_.stream()), kAction);
    return results;
  }

 private:
  const Channel& channel_;
  CUmodule module_ = nullptr;
};

// Large GPUs have their L2 cache in two halves, and a probe waits longer for the far one.
// This pairs SMs and rings, nearest first.
std::vector<uint32_t> choose_near_rings(const cuda::Gpu& gpu, const Channel& channel,
                                        const LoadedCubin& cubin) {
  const uint32_t rings = channel.ring_count();
  const std::span cycles =
      cubin.run<uint32_t>("time_rings", gpu.sm_count, 1, size_t{gpu.sm_count} * rings, gpu.sm_count,
                          channel.ring_table(), rings);
  std::vector<uint32_t> pairs(cycles.size());
  std::iota(pairs.begin(), pairs.end(), 0);
  // Less one, so that an SM on which no block ran comes last.
  std::ranges::sort(pairs, {}, [&](uint32_t pair) { return cycles[pair] - 1; });
  std::vector<uint32_t> places_left(rings, (gpu.sm_count + rings - 1) / rings);
  std::vector<uint32_t> ring_of_sm(gpu.sm_count, UINT32_MAX);
  for (const uint32_t pair : pairs) {
    uint32_t& ring = ring_of_sm[pair / rings];
    if (ring != UINT32_MAX || places_left[pair % rings] == 0) continue;
    ring = pair % rings;
    --places_left[ring];
  }
  return ring_of_sm;
}

// What a record takes, with the call that it belongs to.
struct RecordTimes {
  std::vector<double> mean_ns;  // by SM
  double least_ns = 0;
};

RecordTimes time_records(const cuda::Gpu& gpu, const LoadedCubin& cubin) {
  constexpr double kNone = std::numeric_limits<double>::infinity();
  const unsigned blocks = gpu.sm_count * kBlocksPerSm;
  RecordTimes times{std::vector(gpu.sm_count, kNone), kNone};
  for (int run = 0; run < kRuns; ++run) {
    for (const BlockTime& block : cubin.run<BlockTime>("time_calls", blocks, 32, blocks, kCalls)) {
      if (block.sm >= gpu.sm_count || block.cycles == 0) continue;
      const double ns = static_cast<double>(block.nanoseconds) / kRecordsPerCall;
      times.mean_ns[block.sm] = std::min(times.mean_ns[block.sm], ns / kCalls);
      times.least_ns = std::min(times.least_ns, ns * block.cycles_of_quickest_call / block.cycles);
    }
  }
  if (times.least_ns == kNone) fail("cannot {}: no block ran", kAction);
  std::ranges::replace(times.mean_ns, kNone, double{std::ranges::min(times.mean_ns)});
  return times;
}

uint32_t whole_ns(double ns) { return static_cast<uint32_t>(std::lround(std::max(ns, 0.0))); }

}  // namespace

void calibrate(const cuda::Gpu& gpu, Channel& channel, format::Context& context) {
  const ByteView image(warpglass_calibration_image,
                       binary::fatbin_size(warpglass_calibration_image));
  const auto entry = binary::best_cubin(binary::read_fatbin(image), gpu.sm);
  if (!entry) fail("this build has no code for sm_{} with which to time the probes", gpu.sm);
  const Bytes plain = entry->contents();
  const auto rewritten = [&](bool batched) {
    return instrument::rewrite_cubin(
        plain, {.ring_slots = channel.ring_slots(), .batch_records = batched});
  };

  const LoadedCubin without_probes(plain, channel);
  channel.reset({}, instrument::ReaderState::kAbandoned);
  channel.assign_rings(choose_near_rings(gpu, channel, without_probes));
  channel.reset({}, instrument::ReaderState::kAbandoned);
  const RecordTimes without = time_records(gpu, without_probes);
  const double call_ns = std::ranges::min(without.mean_ns);
  for (const double ns : time_records(gpu, LoadedCubin(rewritten(false).image, channel)).mean_ns) {
    context.probe_cost_ns.push_back(whole_ns(ns - call_ns));
  }

  const instrument::RewrittenCubin batching = rewritten(wants_batches());
  const uint32_t size =
      std::ranges::max(batching.sites.functions, {}, &Function::batch_size).batch_size;
  if (size == 1) return;
  channel.reset({}, instrument::ReaderState::kAbandoned);  // past its limit, a ring is slower
  const RecordTimes batched = time_records(gpu, LoadedCubin(batching.image, channel));
  context.held_cost_ns = whole_ns(batched.least_ns - without.least_ns);
  for (const double ns : batched.mean_ns) {
    context.batch_cost_ns.push_back(
        whole_ns(size * (ns - call_ns) - (size - 1) * context.held_cost_ns));
  }
}

}  // namespace warpglass::collect
