#include "collect/calls/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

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

  // Blocks that do not run leave their times 0.
  [[nodiscard]] std::span<BlockTime> time_calls(const char* name, unsigned blocks) const {
    const auto room = std::as_writable_bytes(channel_.staging(0));
    if (blocks * sizeof(BlockTime) > room.size()) fail("cannot {}: too many SMs", kAction);
    const std::span results(reinterpret_cast<BlockTime*>(room.data()), blocks);
    std::ranges::fill(results, BlockTime{});
    CUdeviceptr on_device = 0;
    cuda::check(cuda::driver().cuMemHostGetDevicePointer(&on_device, results.data(), 0), kAction);
    unsigned calls = kCalls;
    std::array<void*, 2> pointers{&on_device, &calls};
    CUfunction kernel = nullptr;
    cuda::check(cuda::driver().cuModuleGetFunction(&kernel, module_, name), kAction);
    cuda::check(cuda::driver().cuLaunchKernel(kernel, blocks, 1, 1, 32, 1, 1, 0, channel_.stream(),
                                              pointers.data(), nullptr),
                kAction);
    cuda::check(cuda::driver().cuStreamSynchronize(channel_.stream()), kAction);
    return results;
  }

 private:
  const Channel& channel_;
  CUmodule module_ = nullptr;
};

// What a record takes, with the call that it belongs to, by SM. The quickest call counts, because
// others turn a page, and the trace itself tells how long that takes.
std::vector<double> time_records(const cuda::Gpu& gpu, const LoadedCubin& cubin,
                                 const char* kernel = "time_calls") {
  constexpr double kNone = std::numeric_limits<double>::infinity();
  std::vector<double> cycles(gpu.sm_count, kNone);
  double all_ns = 0;
  double all_cycles = 0;
  for (int run = 0; run < kRuns; ++run) {
    for (const BlockTime& block : cubin.time_calls(kernel, gpu.sm_count * kBlocksPerSm)) {
      if (block.sm >= gpu.sm_count || block.cycles == 0) continue;
      cycles[block.sm] = std::min<double>(cycles[block.sm], block.cycles_of_quickest_call);
      all_ns += block.nanoseconds;
      all_cycles += block.cycles;
    }
  }
  if (all_cycles == 0) fail("cannot {}: no block ran", kAction);
  std::ranges::replace(cycles, kNone, double{std::ranges::min(cycles)});
  for (double& each : cycles) each *= all_ns / all_cycles / kRecordsPerCall;
  return cycles;
}

uint32_t whole_ns(double ns) { return static_cast<uint32_t>(std::lround(std::max(ns, 0.0))); }

}  // namespace

void calibrate(const cuda::Gpu& gpu, Channel& channel, const format::Settings& settings,
               format::Context& context) {
  const ByteView image(warpglass_calibration_image,
                       binary::fatbin_size(warpglass_calibration_image));
  const auto entry = binary::best_cubin(binary::read_fatbin(image), gpu.sm);
  if (!entry) fail("this build has no code for sm_{} with which to time the probes", gpu.sm);
  const Bytes plain = entry->contents();
  channel.reset({});
  for (const Buffer& buffer : channel.buffers(channel.tier_count() - 1)) buffer.abandon();
  const LoadedCubin untraced(plain, channel);
  const double call_ns = std::ranges::min(time_records(gpu, untraced));
  for (const double ns :
       time_records(gpu, LoadedCubin(instrument::rewrite_cubin(plain, {}).image, channel))) {
    context.probe_cost_ns.push_back(whole_ns(ns - call_ns));
  }
  const instrument::RewrittenCubin quick =
      instrument::rewrite_cubin(plain, {.probes = best_probes(settings)});
  if (std::ranges::none_of(quick.sites.functions, &Function::has_quick_probes)) return;
  const LoadedCubin traced(quick.image, channel);
  const double quick_ns = std::ranges::min(time_records(gpu, traced)) - call_ns;
  context.quick_cost_ns = whole_ns(quick_ns);
  if (best_probes(settings) != instrument::ProbeKind::kBrief) return;
  const auto changing_ns = [&](const LoadedCubin& cubin) {
    return std::ranges::min(time_records(gpu, cubin, "time_changing_calls"));
  };
  // Of a call's two records, only the first has new lanes.
  context.new_lanes_cost_ns =
      whole_ns(kRecordsPerCall * (changing_ns(traced) - changing_ns(untraced) - quick_ns));
}

}  // namespace warpglass::collect
