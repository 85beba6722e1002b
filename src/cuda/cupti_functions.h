#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace warpglass::cuda {

// clang-format off
#define WARPGLASS_CUPTI_FUNCTIONS(X) \
  X(cuptiActivityConfigureUnifiedMemoryCounter) X(cuptiActivityDisable) X(cuptiActivityEnable) \
  X(cuptiActivityEnableDriverApi) X(cuptiActivityEnableRuntimeApi) X(cuptiActivityFlushAll) \
  X(cuptiActivityGetNextRecord) X(cuptiActivityGetNumDroppedRecords) \
  X(cuptiActivityRegisterCallbacks) X(cuptiActivityRegisterTimestampCallback) \
  X(cuptiActivitySetAttribute) X(cuptiDeviceGetChipName) X(cuptiEnableCallback) \
  X(cuptiEnableDomain) X(cuptiGetCallbackName) X(cuptiGetContextId) X(cuptiGetCubinCrc) \
  X(cuptiGetDeviceId) X(cuptiGetResultString) X(cuptiGetStreamIdEx) X(cuptiPCSamplingDisable) \
  X(cuptiPCSamplingEnable) X(cuptiPCSamplingGetData) X(cuptiPCSamplingGetNumStallReasons) \
  X(cuptiPCSamplingGetStallReasons) X(cuptiPCSamplingSetConfigurationAttribute) \
  X(cuptiPCSamplingStart) X(cuptiPCSamplingStop) X(cuptiPmSamplingCounterDataGetSampleInfo) \
  X(cuptiPmSamplingCounterDataImageInitialize) X(cuptiPmSamplingDecodeData) \
  X(cuptiPmSamplingDisable) X(cuptiPmSamplingEnable) X(cuptiPmSamplingGetCounterDataInfo) \
  X(cuptiPmSamplingGetCounterDataSize) X(cuptiPmSamplingSetConfig) X(cuptiPmSamplingStart) \
  X(cuptiPmSamplingStop) X(cuptiProfilerHostConfigAddMetrics) X(cuptiProfilerHostDeinitialize) \
  X(cuptiProfilerHostEvaluateToGpuValues) X(cuptiProfilerHostGetBaseMetrics) \
  X(cuptiProfilerHostGetConfigImage) X(cuptiProfilerHostGetConfigImageSize) \
  X(cuptiProfilerHostGetMetricProperties) X(cuptiProfilerHostGetNumOfPasses) \
  X(cuptiProfilerHostGetSubMetrics) X(cuptiProfilerHostGetSupportedChips) \
  X(cuptiProfilerHostInitialize) X(cuptiProfilerInitialize) \
  X(cuptiRangeProfilerCounterDataImageInitialize) X(cuptiRangeProfilerDecodeData) \
  X(cuptiRangeProfilerDisable) X(cuptiRangeProfilerEnable) \
  X(cuptiRangeProfilerGetCounterDataInfo) X(cuptiRangeProfilerGetCounterDataSize) \
  X(cuptiRangeProfilerPopRange) X(cuptiRangeProfilerPushRange) X(cuptiRangeProfilerSetConfig) \
  X(cuptiRangeProfilerStart) X(cuptiRangeProfilerStop) X(cuptiSassMetricsDisable) \
  X(cuptiSassMetricsEnable) X(cuptiSassMetricsFlushData) X(cuptiSassMetricsGetDataProperties) \
  X(cuptiSassMetricsGetMetrics) X(cuptiSassMetricsGetNumOfMetrics) \
  X(cuptiSassMetricsGetProperties) X(cuptiSassMetricsSetConfig) X(cuptiSassMetricsUnsetConfig) \
  X(cuptiSetThreadIdType) X(cuptiSubscribe) X(cuptiGetGraphExecId) X(cuptiGetGraphNodeId) \
  X(cuptiActivityEnableDeviceGraph) X(cuptiUnsubscribe) X(cuptiGetVersion) X(cuptiFinalize)
// clang-format on

#define WARPGLASS_NAME(name) std::string_view(#name),
inline constexpr std::array kCuptiFunctions{WARPGLASS_CUPTI_FUNCTIONS(WARPGLASS_NAME)};
#undef WARPGLASS_NAME

// A name from the list. Any other does not compile.
struct CuptiFunction {
  consteval CuptiFunction(const char* wanted)  // NOLINT(google-explicit-constructor)
      : name(
            kCuptiFunctions.at(std::ranges::find(kCuptiFunctions, wanted) - kCuptiFunctions.begin())
                .data()) {}

  const char* name;
};

}  // namespace warpglass::cuda
