#include "collect/timeline/activity_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "collect/timeline/trivial_calls.h"

namespace warpglass::collect::timeline {
namespace {

using format::timeline::Allocation;
using format::timeline::Batch;
using format::timeline::Copy;
using format::timeline::Direction;
using format::timeline::kNoGpu;
using format::timeline::Memory;
using format::timeline::Overhead;
using format::timeline::Paging;
using format::timeline::Work;

template <typename Record>
const Record& record_as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

// For CUPTI's enums, which count from 0; the first value stands for all that is unknown.
template <typename Value>
Value look_up(uint32_t index, std::initializer_list<Value> values) {
  return values.begin()[index < values.size() ? index : 0];
}

Memory memory_of(uint32_t kind) {
  using enum Memory;
  return look_up(kind,
                 {kUnknown, kPageable, kPinned, kDevice, kArray, kManaged, kDevice, kManaged});
}

template <typename Record>
Work work_of(const Record& record) {
  return {record.start,     record.end,      record.correlationId, record.deviceId,
          record.contextId, record.streamId, record.graphId,       record.graphNodeId};
}

template <typename Record>
Copy copy_of(const Record& record) {
  using enum Direction;
  // An array counts as the device.
  return {work_of(record),
          record.bytes,
          look_up(record.copyKind, {kUnknown, kHostToDevice, kDeviceToHost, kHostToDevice,
                                    kDeviceToHost, kDeviceToDevice, kDeviceToDevice,
                                    kDeviceToDevice, kDeviceToDevice, kHostToHost, kPeerToPeer}),
          memory_of(record.srcKind),
          memory_of(record.dstKind),
          (record.flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0};
}

Allocation allocation_of(const CUpti_ActivityMemory3& record) {
  const Memory memory = memory_of(record.memoryKind);
  return {record.timestamp,
          record.correlationId,
          record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
          memory,
          memory == Memory::kPageable || memory == Memory::kPinned ? kNoGpu : record.deviceId,
          record.isAsync != 0 && record.streamId != UINT32_MAX ? record.streamId : 0,
          record.address,
          record.bytes};
}

std::optional<Paging> paging_of(const CUpti_ActivityUnifiedMemoryCounter2& record) {
  using enum Paging::Kind;
  const auto migration = [&](Paging::Kind kind, uint32_t gpu) {
    using enum Paging::Cause;
    const Paging::Cause cause =
        look_up(record.flags, {kUnknown, kUser, kFault, kPrefetch, kEviction, kAccessCounters});
    return Paging{record.start, record.end, kind, cause, gpu, record.address, record.value};
  };
  switch (record.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      return migration(kToDevice, record.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      return migration(kToHost, record.srcId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      return migration(kBetweenDevices, record.dstId);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      return Paging{record.start, record.end,     kGpuFaults, {},
                    record.srcId, record.address, 0,          static_cast<uint32_t>(record.value)};
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
      return Paging{record.start, record.start, kCpuFault, {}, kNoGpu, record.address, 0, 1};
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THRASHING:
      return Paging{record.start, record.start,   kThrashing,  {},
                    kNoGpu,       record.address, record.value};
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THROTTLING:
      return Paging{record.start, record.end, kThrottling, {}, kNoGpu, record.address};
    default:
      return std::nullopt;
  }
}

Overhead::Kind overhead_kind(CUpti_ActivityOverheadKind kind) {
  using enum Overhead::Kind;
  if (kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER) return kCompiling;
  if (kind == CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING) return kModuleLoading;
  if (kind == CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING) return kFunctionLoading;
  return kind == CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL ? kCommandBufferFull : kRecording;
}

}  // namespace

ActivityRecords::ActivityRecords(CallNames calls, Sources sources)
    : calls_(std::move(calls)),
      call_ids_{std::vector<NameId>(calls_.runtime.size()),
                std::vector<NameId>(calls_.driver.size())},
      sources_(sources) {}

size_t ActivityRecords::edges_before(uint64_t time_ns) const {
  return std::ranges::upper_bound(window_edges_, time_ns) - window_edges_.begin();
}

void ActivityRecords::note_window_edge(uint64_t time_ns, Batch& batch) {
  window_edges_.push_back(time_ns);
  for (const auto& [address, allocation] : std::exchange(while_off_, {})) {
    // Before the first start, no release has its allocation in the file.
    if (!allocation.is_release || window_edges_.size() > 1) batch.allocations.push_back(allocation);
  }
}

void ActivityRecords::add_allocation(const Allocation& allocation, Batch& batch) {
  const size_t edges = edges_before(allocation.time_ns);
  if (edges % 2 == 1 || edges < window_edges_.size())
    return batch.allocations.push_back(allocation);
  // The records of different threads come in any order.
  Allocation& last = while_off_[allocation.address];
  if (last.time_ns <= allocation.time_ns) last = allocation;
}

template <typename Record>
void ActivityRecords::add_graph(const Record& graph, Work work, const char* origin, Batch& batch) {
  const std::string name = fmt::format("CUDA graph {}{}", graph.graphId, origin);
  const format::timeline::Kernel ours{work, sources_.names.id_of(name)};
  if (sources_.selector.take_recorded(name, work.correlation) && is_timed(graph, "graphs"))
    batch.kernels.push_back(ours);
}

std::map<std::string, uint64_t> ActivityRecords::take_untimed() {
  return std::exchange(untimed_, {});
}

template <typename Record>
bool ActivityRecords::is_timed(const Record& record, const char* kind) {
  if (record.start != 0 && record.end >= record.start) return true;
  ++untimed_[kind];
  return false;
}

void ActivityRecords::add_call(const CUpti_ActivityAPI& call, Batch& batch) {
  const bool is_driver = call.kind == CUPTI_ACTIVITY_KIND_DRIVER;
  std::vector<NameId>& ids = call_ids_[is_driver ? 1 : 0];
  if (!is_timed(call, "API calls")) return;
  // Before 12.5, CUPTI cannot be told to leave calls out.
  constexpr NameId kLeftOut = UINT32_MAX;
  if (call.cbid < ids.size()) {
    const std::string& name = (is_driver ? calls_.driver : calls_.runtime)[call.cbid];
    NameId& id = ids[call.cbid];
    if (id == 0) id = is_trivial_call(name) ? kLeftOut : sources_.names.id_of(name);
    if (id == kLeftOut) return;
  }
  batch.calls.push_back({call.start, call.end, call.cbid < ids.size() ? ids[call.cbid] : 0,
                         call.threadId, call.correlationId, call.returnValue, is_driver});
}

void ActivityRecords::add_kernel(const CUpti_ActivityKernel9& kernel, Batch& batch) {
  const std::string_view name =
      sources_.launch_names.name_of(kernel.correlationId, kernel.graphId, kernel.graphNodeId,
                                    kernel.name != nullptr ? kernel.name : "");
  // Each of them is the whole of a C string.
  const char* const symbol = name.empty() ? "(unknown kernel of a reloaded module)" : name.data();
  sources_.device_launches.note_kernel(symbol);
  const auto size = [](int32_t value) { return static_cast<uint32_t>(value); };
  const format::timeline::Kernel ours{
      work_of(kernel),
      sources_.names.id_of(symbol),
      {size(kernel.gridX), size(kernel.gridY), size(kernel.gridZ)},
      {size(kernel.blockX), size(kernel.blockY), size(kernel.blockZ)},
      kernel.registersPerThread,
      size(kernel.staticSharedMemory),
      size(kernel.dynamicSharedMemory),
      kernel.localMemoryPerThread,
      static_cast<uint64_t>(kernel.gridId)};
  if (!sources_.selector.take_recorded(symbol, kernel.correlationId) ||
      !is_timed(kernel, "kernels"))
    return;
  batch.kernels.push_back(ours);
  if (sources_.editor != nullptr) sources_.editor->note_kernel(symbol, ours);
}

void ActivityRecords::add_paging(const CUpti_ActivityUnifiedMemoryCounter2& counter, Batch& batch) {
  std::optional<Paging> paging = paging_of(counter);
  if (!paging) return;
  paging->end_ns = std::max(paging->start_ns, paging->end_ns);
  if (paging->start_ns == 0) ++untimed_["unified-memory events"];
  if (edges_before(paging->start_ns) % 2 == 1) batch.paging.push_back(*paging);
}

void ActivityRecords::add(const CUpti_Activity& record, Batch& batch) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return add_call(record_as<CUpti_ActivityAPI>(record), batch);
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return add_kernel(record_as<CUpti_ActivityKernel9>(record), batch);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: {
      const auto& graph = record_as<CUpti_ActivityGraphTrace2>(record);
      return add_graph(graph,
                       {graph.start, graph.end, graph.correlationId, graph.deviceId,
                        graph.contextId, graph.streamId, graph.graphId},
                       "", batch);
    }
#if CUDA_VERSION >= 12080
    // It has no call, and none of the host's streams.
    case CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE: {
      const auto& graph = record_as<CUpti_ActivityDeviceGraphTrace>(record);
      return add_graph(
          graph, {graph.start, graph.end, 0, graph.deviceId, graph.contextId, 0, graph.graphId},
          ", launched by a kernel", batch);
    }
#endif
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      if (const auto& copy = record_as<CUpti_ActivityMemcpy5>(record); is_timed(copy, "copies")) {
        batch.copies.push_back(copy_of(copy));
      }
      return;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      if (const auto& copy = record_as<CUpti_ActivityMemcpyPtoP4>(record);
          is_timed(copy, "copies")) {
        Copy& ours = batch.copies.emplace_back(copy_of(copy));
        ours.from_gpu = copy.srcDeviceId;
        ours.to_gpu = copy.dstDeviceId;
      }
      return;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      if (const auto& set = record_as<CUpti_ActivityMemset4>(record); is_timed(set, "memsets")) {
        batch.memsets.push_back({work_of(set), set.bytes, set.value, memory_of(set.memoryKind)});
      }
      return;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      if (const auto& memory = record_as<CUpti_ActivityMemory3>(record); memory.timestamp != 0) {
        return add_allocation(allocation_of(memory), batch);
      }
      ++untimed_["allocations"];
      return;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return add_paging(record_as<CUpti_ActivityUnifiedMemoryCounter2>(record), batch);
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      if (const auto& cost = record_as<CUpti_ActivityOverhead3>(record);
          cost.start != 0 && cost.end >= cost.start) {
        const bool on_thread = cost.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
        batch.overheads.push_back({cost.start, cost.end, overhead_kind(cost.overheadKind),
                                   on_thread ? cost.objectId.pt.threadId : 0, cost.correlationId});
      }
      return;
    default:
      return;
  }
}

}  // namespace warpglass::collect::timeline
