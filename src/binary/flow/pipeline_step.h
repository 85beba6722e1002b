#pragma once

#include "binary/flow/flow.h"

namespace warpglass::binary {

// An instruction's part in a pipeline: what it starts, signals or waits for.
enum class PipelineStep : uint8_t {
  kNone,
  kProduct,       // mma
  kAsyncProduct,  // wgmma
  kCopy,          // cp.async
  kBulkLoad,      // TMA
  kBulkStore,
  kEndCopyGroup,  // these two count their groups on a scoreboard
  kEndStoreGroup,
  kArriveAtMbarrier,
  kArriveAtBarrier,
  kTestMbarrier,  // the warp waits where it needs the answer, and in the loop that asks again
  kAwaitBarrier,
  kAwaitCluster,
  kAwaitProducts,
  kAwaitCount,  // of a scoreboard, which may count groups or plain loads
  kAwaitGrid,   // the kernel on which this one depends
};

PipelineStep pipeline_step(const Operation& operation);

constexpr bool is_product(PipelineStep step) {
  return step == PipelineStep::kProduct || step == PipelineStep::kAsyncProduct;
}
constexpr bool is_async_load(PipelineStep step) {
  return step == PipelineStep::kCopy || step == PipelineStep::kBulkLoad;
}
constexpr bool is_wait(PipelineStep step) { return step >= PipelineStep::kTestMbarrier; }

}  // namespace warpglass::binary
