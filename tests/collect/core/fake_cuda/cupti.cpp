#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <unistd.h>

#include <atomic>
#include <bitset>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "fake.h"

namespace fake {
namespace {

union Record {
  CUpti_ActivityKernel9 kernel;
  CUpti_ActivityAPI call;
};

struct State {
  std::atomic<CUpti_CallbackFunc> subscriber = nullptr;
  void* subscribers_data = nullptr;
  std::bitset<CUPTI_DRIVER_TRACE_CBID_SIZE> watched;
  std::atomic<uint32_t> calls = 0;

  std::recursive_mutex mutex;  // the collector's thread flushes
  std::bitset<CUPTI_ACTIVITY_KIND_COUNT> recorded;
  std::vector<Record> records;
  CUpti_BuffersCallbackRequestFunc get_buffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc give_buffer = nullptr;
  uint64_t (*now)() = [] { return uint64_t{1}; };

  bool counts = false;
  size_t ranges = 0;
};

// It is used until the very end.
State& state() {
  static auto* const all = new State;
  return *all;
}

uint32_t stream_id(CUstream stream) { return reinterpret_cast<uintptr_t>(stream); }

const char* name_of_call(CUpti_CallbackId id) {
  switch (id) {
#define NAMED(name)     \
  case FAKE_CALL(name): \
    return #name;
    NAMED(cuDevicePrimaryCtxRetain)
    NAMED(cuMemAlloc_v2)
    NAMED(cuMemMap)
    NAMED(cuModuleLoadData)
    NAMED(cuModuleGetFunction)
    NAMED(cuLaunchKernel)
    NAMED(cuProfilerStart)
    NAMED(cuProfilerStop)
    NAMED(cuStreamBeginCapture_v2)
    NAMED(cuStreamEndCapture)
    NAMED(cuGraphInstantiateWithFlags)
    NAMED(cuGraphExecUpdate_v2)
    NAMED(cuGraphExecKernelNodeSetParams_v2)
    NAMED(cuGraphNodeSetEnabled)
    NAMED(cuGraphLaunch)
    default:
      return nullptr;
  }
}

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (const auto subscriber = state().subscriber.load())
    subscriber(state().subscribers_data, domain, id, data);
}

// No call that has begun is reported to end.
void stop_within_call() {
  static std::atomic<bool> has_stopped = false;
  usleep(250'000);
  const CUpti_StateData failure{.notification = {.result = CUPTI_ERROR_INSUFFICIENT_PRIVILEGES}};
  if (!has_stopped.exchange(true))
    call_back(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &failure);
}

template <typename Work>
CUptiResult change(Work work) {
  const std::lock_guard lock(state().mutex);
  work(state());
  return CUPTI_SUCCESS;
}

}  // namespace

CUresult report_call(CUpti_CallbackId id, const void* parameters, const char* symbol,
                     const std::function<void(uint32_t)>& work) {
  CUresult result = CUDA_SUCCESS;
  uint64_t note = UINT64_MAX;
  CUpti_CallbackData call{CUPTI_API_ENTER,
                          name_of_call(id),
                          parameters,
                          &result,
                          symbol,
                          current_context(),
                          static_cast<uint32_t>(current_context()->gpu + 1),
                          &note,
                          ++state().calls};
  if (state().watched[id]) call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
  if (std::getenv("FAKE_CUPTI_STOPS") != nullptr) return stop_within_call(), result;
  work(call.correlationId);
  call.callbackSite = CUPTI_API_EXIT;
  if (state().watched[id]) call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
  return result;
}

void report_resource(CUpti_CallbackId id, CUcontext context, CUpti_ModuleResourceData* module) {
  const CUpti_ResourceData resource{.context = context, .resourceDescriptor = module};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

// By that the timeline sees that it still gets the records.
void report_own_call() {
  change([](State& cupti) {
    if (!cupti.recorded[CUPTI_ACTIVITY_KIND_DRIVER]) return;
    cupti.records.push_back({.call = {CUPTI_ACTIVITY_KIND_DRIVER, FAKE_CALL(cuDriverGetVersion)}});
  });
}

// As on a real GPU, a disabled node has a serial record, but no counters.
bool record_kernel(const KernelStart& start) {
  const bool runs = start.node == nullptr || start.node->is_enabled;
  change([&](State& cupti) {
    if (cupti.counts && runs) ++cupti.ranges;
    for (const auto kind : {CUPTI_ACTIVITY_KIND_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}) {
      if (!cupti.recorded[kind] || (!runs && kind != CUPTI_ACTIVITY_KIND_KERNEL)) continue;
      CUpti_ActivityKernel9& record = cupti.records.emplace_back().kernel = {.kind = kind};
      record.start = cupti.now();
      record.end = record.start + duration_ns(start);
      record.deviceId = current_context()->gpu;
      record.contextId = record.deviceId + 1;
      record.streamId = stream_id(start.stream);
      record.gridX = static_cast<int32_t>(start.blocks);
      record.gridY = record.gridZ = record.blockX = record.blockY = record.blockZ = 1;
      record.correlationId = start.correlation;
      record.name = start.function->name.c_str();
      record.graphId = start.node != nullptr ? 1 : 0;
      record.graphNodeId = start.node != nullptr ? uint64_t{2} << 32 | start.node->number : 0;
    }
  });
  return state().counts;
}

}  // namespace fake

using fake::change;
using fake::Record;
using fake::State;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* data) {
  if (fake::state().subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return change([&](State& cupti) {
    *handle = reinterpret_cast<CUpti_SubscriberHandle>(&cupti);
    cupti.subscribers_data = data;
    cupti.subscriber = callback;
  });
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return change([](State& cupti) { cupti.subscriber = nullptr, cupti.watched.reset(); });
}

CUptiResult cuptiEnableCallback(uint32_t /*on*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return CUPTI_SUCCESS;
  return change([&](State& cupti) { cupti.watched[id] = true; });
}

CUptiResult cuptiEnableDomain(uint32_t /*on*/, CUpti_SubscriberHandle /*handle*/,
                              CUpti_CallbackDomain /*domain*/) {
  return change([](State& cupti) { cupti.watched.set(); });
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, uint32_t id, const char** name) {
  *name = fake::name_of_call(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  *id = uint64_t{1} << 32 | node->number;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, uint8_t /*per_thread*/,
                               uint32_t* id) {
  *id = fake::stream_id(stream);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return change([&](State& cupti) { cupti.recorded[kind] = true; });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return change([&](State& cupti) { cupti.recorded[kind] = false; });
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc now) {
  return change([&](State& cupti) { cupti.now = now; });
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc get,
                                           CUpti_BuffersCallbackCompleteFunc give) {
  return change([&](State& cupti) { cupti.get_buffer = get, cupti.give_buffer = give; });
}

CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) {
  return change([](State& cupti) {
    for (const Record& record : std::exchange(cupti.records, {})) {
      uint8_t* buffer = nullptr;
      size_t size = 0;
      size_t most_records = 0;
      cupti.get_buffer(&buffer, &size, &most_records);
      *reinterpret_cast<Record*>(buffer) = record;
      cupti.give_buffer(nullptr, 0, buffer, size, sizeof record);
    }
  });
}

// Each buffer holds one.
CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t /*used*/, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* call) {
  call->pChipName = "GH100";
  return CUPTI_SUCCESS;
}

// The chip has the sum of any counter, all in one pass.
CUptiResult cuptiProfilerHostGetSubMetrics(CUpti_Profiler_Host_GetSubMetrics_Params* call) {
  static const char* sum = ".sum";
  call->ppSubMetrics = &sum;
  call->numOfSubmetrics = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* call) {
  call->numOfPasses = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(
    CUpti_RangeProfiler_GetCounterDataSize_Params* call) {
  call->counterDataSize = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params* /*call*/) {
  return change([](State& cupti) { cupti.ranges = 0; });
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* /*call*/) {
  return change([](State& cupti) { cupti.counts = true; });
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* /*call*/) {
  return change([](State& cupti) { cupti.counts = false; });
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(
    CUpti_RangeProfiler_GetCounterDataInfo_Params* call) {
  return change([&](State& cupti) { call->numTotalRanges = cupti.ranges; });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
