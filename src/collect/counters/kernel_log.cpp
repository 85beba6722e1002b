#include "collect/counters/kernel_log.h"

#include <cupti.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "cuda/cupti_library.h"

namespace warpglass::collect {
namespace {

// Later versions of the record only add to its end.
using KernelRecord = CUpti_ActivityKernel9;

struct LoggedKernel {
  uint32_t correlation_id;
  uint32_t graph;
  uint64_t graph_node;
  KernelRun run;
};

struct KernelLog {
  std::mutex mutex;
  std::vector<LoggedKernel> kernels;
  bool on = false;
};

KernelLog& kernel_log() {
  static auto* const log = new KernelLog;
  return *log;
}

KernelRun describe_run(const KernelRecord& record) {
  const auto extents = [](int32_t x, int32_t y, int32_t z) {
    return std::array{static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
  };
  return {.symbol = record.name,
          .grid = extents(record.gridX, record.gridY, record.gridZ),
          .block = extents(record.blockX, record.blockY, record.blockZ),
          .cluster_size = 1.0 * record.clusterX * record.clusterY * record.clusterZ,
          .registers = 1.0 * record.registersPerThread,
          .static_shared_bytes = 1.0 * record.staticSharedMemory,
          .dynamic_shared_bytes = 1.0 * record.dynamicSharedMemory,
          .configured_shared_bytes = 1.0 * record.sharedMemoryExecuted,
          .duration_ns = record.end - record.start};
}

void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = size_t{16} << 10;
  *buffer = static_cast<uint8_t*>(std::calloc(1, *size));
  *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext /*unused*/, uint32_t /*unused*/, uint8_t* buffer,
                          size_t /*unused*/, size_t used) noexcept {
  KernelLog& log = kernel_log();
  const std::lock_guard lock(log.mutex);
  const auto next = CUPTI_FUNCTION(cuptiActivityGetNextRecord);
  for (CUpti_Activity* any = nullptr; next(buffer, used, &any) == CUPTI_SUCCESS;) {
    if (any->kind != CUPTI_ACTIVITY_KIND_KERNEL) continue;
    const auto& record = *reinterpret_cast<const KernelRecord*>(any);
    if (record.name == nullptr) continue;
    // The range profiler launches this after each kernel that it measures. Of a graph's copy that
    // the driver makes with a kernel, there is no other sign.
    const bool is_wait = std::string_view(record.name) == "WaitNs";
    if (is_wait && record.graphNodeId == 0) continue;
    log.kernels.push_back({record.correlationId, record.graphId, record.graphNodeId,
                           is_wait ? KernelRun() : describe_run(record)});
  }
  std::free(buffer);
}

void check_activity(CUptiResult result) {
  cuda::Cupti::for_measuring().check(result, "cuptiActivity");
}

}  // namespace

void set_up_kernel_log(bool with_functions) {
  check_activity(CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer));
  if (!with_functions) return;
  check_activity(CUPTI_FUNCTION(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_FUNCTION));
}

void switch_kernel_log(bool on) {
  if (kernel_log().on == on) return;
  const auto turn = on ? CUPTI_FUNCTION(cuptiActivityEnable) : CUPTI_FUNCTION(cuptiActivityDisable);
  check_activity(turn(CUPTI_ACTIVITY_KIND_KERNEL));
  kernel_log().on = on;
}

std::vector<KernelRun> take_kernel_runs(std::optional<uint32_t> correlation_id,
                                        const LaunchedWork& work, LaunchNames& names) {
  check_activity(CUPTI_FUNCTION(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  KernelLog& log = kernel_log();
  const std::lock_guard lock(log.mutex);

  std::vector<KernelRun> runs;
  // A replayed node has records of its later passes, and of CUPTI's work.
  std::map<uint64_t, size_t> run_of_node;
  for (LoggedKernel& kernel : log.kernels) {
    if (correlation_id && kernel.correlation_id != correlation_id) continue;
    // A disabled node has a record, but no counters.
    const LaunchedWork::Kernel* const node = work.kernel_of_record(kernel.graph_node);
    if (kernel.graph != 0 && node != nullptr && !node->is_enabled) continue;
    const auto [place, is_new] = run_of_node.try_emplace(kernel.graph_node, runs.size());
    if (is_new) runs.emplace_back();
    KernelRun& run = runs[place->second];
    if (!run.symbol.empty() || kernel.run.symbol.empty()) continue;
    run = kernel.run;
    run.symbol =
        names.name_of(kernel.correlation_id, kernel.graph, kernel.graph_node, kernel.run.symbol);
  }
  log.kernels.clear();
  return runs;
}

}  // namespace warpglass::collect
