#include "collect/live/pm_session.h"

#include <cupti_pmsampling.h>

#include "cuda/cupti_library.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

constexpr size_t kPmHardwareBufferBytes = size_t{64} << 20;

std::shared_ptr<CUpti_PmSampling_Object> enable_pm_sampling(int device) {
  return {CUPTI_CALL(cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params,
                     .deviceIndex = static_cast<size_t>(device))
              .pPmSamplingObject,
          [disable = CUPTI_FUNCTION(cuptiPmSamplingDisable)](auto* sampler) {
            CUpti_PmSampling_Disable_Params parameters{CUpti_PmSampling_Disable_Params_STRUCT_SIZE,
                                                       nullptr, sampler};
            disable(&parameters);
          }};
}

}  // namespace

PmSession::PmSession(int device, uint32_t arch, const LiveMetrics& metrics, uint64_t interval_ns)
    : sampler_(enable_pm_sampling(device)) {
  // Turing and the A100 count the interval in cycles of a clock of about 1 GHz.
  const bool has_timer = arch > 80;
  CUpti_PmSampling_SetConfig_Params setting{
      .structSize = CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE,
      .pPmSamplingObject = sampler_.get(),
      .configSize = metrics.configuration().size(),
      .pConfig = metrics.configuration().data(),
      .hardwareBufferSize = kPmHardwareBufferBytes,
      .samplingInterval = interval_ns,
      .triggerMode = has_timer ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                               : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL};
  // An older CUPTI refuses a structure that is longer than its own.
  if (cuda::Cupti::for_measuring().version() < cuda::kCuptiOfCuda128)
    setting.structSize = CUPTI_PROFILER_STRUCT_SIZE(CUpti_PmSampling_SetConfig_Params, triggerMode);
  cuda::call_cupti("cuptiPmSamplingSetConfig", setting);
  std::vector<const char*> names = cuda::c_strings(metrics.counted());
  image_.resize(CUPTI_CALL(cuptiPmSamplingGetCounterDataSize,
                           CUpti_PmSampling_GetCounterDataSize_Params,
                           .pPmSamplingObject = sampler_.get(), .pMetricNames = names.data(),
                           .numMetrics = names.size(), .maxSamples = kSamplesInImage)
                    .counterDataSize);
  clear();
  CUPTI_CALL(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params,
             .pPmSamplingObject = sampler_.get());
}

void PmSession::clear() {
  CUPTI_CALL(cuptiPmSamplingCounterDataImageInitialize,
             CUpti_PmSampling_CounterDataImage_Initialize_Params,
             .pPmSamplingObject = sampler_.get(), .counterDataSize = image_.size(),
             .pCounterData = image_.data());
}

void PmSession::make_room() {
  if (completed_ < kSamplesInImage / 8) return;
  clear();
  completed_ = 0;
  starts_with_partial_ = ends_in_partial_;
}

void PmSession::stop() {
  CUPTI_CALL(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params,
             .pPmSamplingObject = sampler_.get());
}

PmSession::Decoded PmSession::decode() {
  CUpti_PmSampling_DecodeData_Params call{CUpti_PmSampling_DecodeData_Params_STRUCT_SIZE, nullptr,
                                          sampler_.get(), image_.data(), image_.size()};
  const CUptiResult result = CUPTI_FUNCTION(cuptiPmSamplingDecodeData)(&call);
  if (call.overflow != 0 || result == CUPTI_ERROR_OUT_OF_MEMORY) return {.overflowed = true};
  cuda::Cupti::for_measuring().check(result, "cuptiPmSamplingDecodeData");
  Decoded decoded{.first_index = completed_,
                  .first_is_partial = completed_ == 0 && starts_with_partial_,
                  .overflowed = call.decodeStopReason ==
                                CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL};
  const auto counts =
      CUPTI_CALL(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
                 .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
  completed_ = counts.numCompletedSamples;
  ends_in_partial_ = counts.numPopulatedSamples > completed_;
  for (size_t index = decoded.first_index; index < completed_; ++index) {
    const auto times = CUPTI_CALL(
        cuptiPmSamplingCounterDataGetSampleInfo, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
        .pPmSamplingObject = sampler_.get(), .pCounterDataImage = image_.data(),
        .counterDataImageSize = image_.size(), .sampleIndex = index);
    decoded.samples.push_back({times.startTimestamp, times.endTimestamp});
  }
  return decoded;
}

}  // namespace warpglass::collect
