#include "replay/occupancy.h"

#include <algorithm>

#include "cuda/more_driver.h"

namespace warpglass::replay {

uint32_t blocks_per_sm(const Version& version) {
  int blocks = 0;
  cuda::check(cuda::more_driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                  &blocks, version.function, static_cast<int>(version.launch.threads()),
                  version.launch.shared_bytes),
              "find its occupancy");
  return blocks;
}

std::optional<Version> with_fewer_blocks(Stage& stage) {
  const Version& original = stage.original();
  const uint32_t blocks = blocks_per_sm(original) / 2;
  if (blocks == 0) return std::nullopt;
  format::capture::Launch launch = original.launch;
  const int on_sm = cuda::device_attribute(
      stage.device(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  const int own = cuda::function_attribute(original.function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  // The least that keeps one more out, since L1 gets the rest.
  launch.shared_bytes = std::max<int>(on_sm / static_cast<int>(blocks + 1) - own,
                                      static_cast<int>(launch.shared_bytes));
  return stage.load(stage.file().cubin(), std::move(launch));
}

std::vector<uint32_t> register_caps(const Stage& stage) {
  constexpr uint32_t kStep = 8;
  constexpr uint32_t kFewest = 32;
  const Version& original = stage.original();
  const uint32_t threads = round_up(original.launch.threads(), 32);
  const uint32_t on_sm =
      cuda::device_attribute(stage.device(), CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  const uint32_t used =
      round_up(cuda::function_attribute(original.function, CU_FUNC_ATTRIBUTE_NUM_REGS), kStep);
  const uint32_t blocks = blocks_per_sm(original);
  std::vector<uint32_t> caps;
  if (on_sm / (used * threads) > blocks + blocks / 4) return caps;
  for (const uint32_t wanted : {blocks + 1, blocks + (blocks + 1) / 2}) {
    const uint32_t cap = on_sm / (wanted * threads) / kStep * kStep;
    if (cap >= kFewest && cap < used && std::ranges::count(caps, cap) == 0) caps.push_back(cap);
  }
  return caps;
}

}  // namespace warpglass::replay
