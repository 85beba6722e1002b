#include "collect/calibration.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "binary/fatbin.h"
#include "instrument/rewriter.h"

asm(".pushsection .rodata\n.balign 8\n.hidden warpglass_calibration_image\n"
    "warpglass_calibration_image: .incbin \"" CALIBRATION_IMAGE "\"\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const uint8_t warpglass_calibration_image[];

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
};

// The shortest time for the calls on each SM, or UINT32_MAX where no block ran.
std::vector<uint32_t> time_calls(const Gpu& gpu, const Channel& channel, const Bytes& cubin) {
  CUmodule module = nullptr;
  check(driver().cuModuleLoadData(&module, cubin.data()), kAction);
  const std::shared_ptr<CUmod_st> unloader(module, driver().cuModuleUnload);
  CUfunction kernel = nullptr;
  check(driver().cuModuleGetFunction(&kernel, module, "time_calls"), kAction);
  CUdeviceptr variable = 0;
  if (driver().cuModuleGetGlobal(&variable, nullptr, module, instrument::kControlVariable) ==
      CUDA_SUCCESS) {
    channel.connect(variable);
  }

  const unsigned blocks = gpu.sm_count * kBlocksPerSm;
  const std::span results(reinterpret_cast<BlockTime*>(channel.staging().data()), blocks);
  CUdeviceptr results_on_device = 0;
  check(driver().cuMemHostGetDevicePointer(&results_on_device, results.data(), 0), kAction);
  unsigned calls = kCalls;
  std::array<void*, 2> arguments{&results_on_device, &calls};
  std::vector<uint32_t> shortest(gpu.sm_count, UINT32_MAX);
  for (int run = 0; run < kRuns; ++run) {
    check(driver().cuLaunchKernel(kernel, blocks, 1, 1, 32, 1, 1, 0, channel.stream(),
                                  arguments.data(), nullptr),
          kAction);
    check(driver().cuStreamSynchronize(channel.stream()), kAction);
    for (const BlockTime& block : results) {
      if (block.sm >= shortest.size()) continue;
      shortest[block.sm] = std::min(shortest[block.sm], block.nanoseconds);
    }
  }
  return shortest;
}

}  // namespace

std::vector<uint32_t> measure_probe_cost(const Gpu& gpu, Channel& channel) {
  const ByteView image(warpglass_calibration_image,
                       binary::fatbin_size(warpglass_calibration_image));
  const auto entry = binary::best_cubin(binary::read_fatbin(image), gpu.sm);
  if (!entry) fail("this build has no code for sm_{} with which to time the probes", gpu.sm);
  const Bytes plain = entry->contents();
  const Bytes probed = instrument::rewrite_cubin(plain, {.ring_slots = channel.ring_slots()}).image;

  channel.reset({}, instrument::DoorState::kAbandoned);
  std::vector<uint32_t> costs = time_calls(gpu, channel, probed);
  const uint32_t without = std::ranges::min(time_calls(gpu, channel, plain));
  const uint32_t least = std::ranges::min(costs);
  for (uint32_t& cost : costs) {
    const uint32_t with = cost == UINT32_MAX ? least : cost;
    cost = (std::max(with, without) - without) / (kCalls * kRecordsPerCall);
  }
  return costs;
}

}  // namespace warpglass::collect
