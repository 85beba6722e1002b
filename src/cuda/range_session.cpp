#include "cuda/range_session.h"

#include "base/error.h"
#include "cuda/cupti_library.h"

namespace warpglass::cuda {
namespace {

std::shared_ptr<CUpti_RangeProfiler_Object> enable_range_profiler(CUcontext context) {
  CUPTI_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
  return {CUPTI_CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context)
              .pRangeProfilerObject,
          [disable = CUPTI_FUNCTION(cuptiRangeProfilerDisable)](auto* profiler) {
            CUpti_RangeProfiler_Disable_Params parameters{
                CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE, nullptr, profiler};
            disable(&parameters);
          }};
}

}  // namespace

RangeSession::RangeSession(CUcontext context, const MetricNames& names, Bytes configuration,
                           const Options& options)
    : configuration_(std::move(configuration)),
      profiler_(enable_range_profiler(context)),
      needs_outer_range_(options.ranges == CUPTI_AutoRange &&
                         Cupti::for_measuring().version() < kCuptiOfCuda130) {
  std::vector<const char*> pointers = c_strings(names);
  image_.resize(CUPTI_CALL(cuptiRangeProfilerGetCounterDataSize,
                           CUpti_RangeProfiler_GetCounterDataSize_Params,
                           .pRangeProfilerObject = profiler_.get(), .pMetricNames = pointers.data(),
                           .numMetrics = pointers.size(), .maxNumOfRanges = options.capacity,
                           .maxNumRangeTreeNodes = static_cast<uint32_t>(options.capacity))
                    .counterDataSize);
  if (options.earlier_passes.size() == image_.size()) {
    image_.assign(options.earlier_passes.begin(), options.earlier_passes.end());
  } else {
    clear();
  }
  CUPTI_CALL(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
             .pRangeProfilerObject = profiler_.get(), .configSize = configuration_.size(),
             .pConfig = configuration_.data(), .counterDataImageSize = image_.size(),
             .pCounterDataImage = image_.data(), .range = options.ranges,
             .replayMode = options.replay, .maxRangesPerPass = options.capacity,
             .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = options.first_pass,
             .targetNestingLevel = 1);
}

void RangeSession::start() {
  CUPTI_CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
             .pRangeProfilerObject = profiler_.get());
  if (needs_outer_range_) push_range();
}

void RangeSession::stop() {
  if (needs_outer_range_) pop_range();
  CUPTI_CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
             .pRangeProfilerObject = profiler_.get());
}

void RangeSession::push_range() {
  CUPTI_CALL(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
             .pRangeProfilerObject = profiler_.get(), .pRangeName = "region");
}

void RangeSession::pop_range() {
  CUPTI_CALL(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
             .pRangeProfilerObject = profiler_.get());
}

size_t RangeSession::decode() {
  const auto decoded =
      CUPTI_CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                 .pRangeProfilerObject = profiler_.get());
  if (decoded.numOfRangeDropped != 0) fail("CUPTI dropped some of the counters");
  return count_ranges(image_);
}

void RangeSession::clear() {
  CUPTI_CALL(cuptiRangeProfilerCounterDataImageInitialize,
             CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
             .pRangeProfilerObject = profiler_.get(), .counterDataSize = image_.size(),
             .pCounterData = image_.data());
}

size_t count_ranges(ByteView image) {
  return CUPTI_CALL(cuptiRangeProfilerGetCounterDataInfo,
                    CUpti_RangeProfiler_GetCounterDataInfo_Params,
                    .pCounterDataImage = image.data(), .counterDataImageSize = image.size())
      .numTotalRanges;
}

}  // namespace warpglass::cuda
