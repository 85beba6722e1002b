#include "collect/counters/sample_meter.h"

#include <algorithm>
#include <utility>

#include "cuda/cupti_library.h"

namespace warpglass::collect {
namespace {

constexpr size_t kPlacesInBuffer = 8192;
constexpr size_t kHardwareBufferBytes = size_t{256} << 20;
constexpr uint32_t kShortestPeriodLog2 = 5;

// As the counters name it; empty for what is no stall, or counts the same samples again.
std::string stall_reason(std::string_view name) {
  constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
  if (!name.starts_with(kPrefix) || name.ends_with("_not_issued")) return "";
  name.remove_prefix(kPrefix.size());
  return std::string(name == "no_instructions" ? "no_instruction" : name);
}

}  // namespace

void SampleMeter::Buffer::allocate(size_t reasons) {
  stalls.resize(kPlacesInBuffer * reasons);
  for (size_t i = 0; i < kPlacesInBuffer; ++i) {
    places.push_back({.size = sizeof(CUpti_PCSamplingPCData), .stallReason = &stalls[i * reasons]});
  }
  data = {.size = sizeof data, .collectNumPcs = places.size(), .pPcData = places.data()};
}

SampleMeter::SampleMeter(Target target, SampledCubins& cubins)
    : target_(std::move(target)), sums_(target_.recording, cubins) {
  CUPTI_SIZED_CALL(cuptiPCSamplingEnable, CUpti_PCSamplingEnableParams, .ctx = target_.context);
  try {
    configure(list_reasons());
  } catch (const Error&) {  // else CUPTI samples on, into a buffer that is gone
    CUpti_PCSamplingDisableParams off{CUpti_PCSamplingDisableParamsSize, nullptr, target_.context};
    CUPTI_FUNCTION(cuptiPCSamplingDisable)(&off);
    throw;
  }
  try {
    sensors_.emplace(cuda::uuid_of(target_.gpu.device));
  } catch (const Error& error) {
    tell_user(fmt::format("the GPU's clocks are not recorded: {}", error.what()));
  }
}

// The sampler cannot share the GPU with the counters, which would measure them.
void SampleMeter::read_clocks() {
  const auto now = std::chrono::steady_clock::now();
  if (!sensors_ || now - clocks_read_ < std::chrono::milliseconds(10)) return;
  clocks_read_ = now;
  // After a reading that failed, the last one holds.
  if (const cuda::Clocks clocks = sensors_->clocks(); clocks.sm_mhz != 0) sums_.set_clocks(clocks);
}

std::vector<uint32_t> SampleMeter::list_reasons() {
  size_t count = 0;
  CUPTI_SIZED_CALL(cuptiPCSamplingGetNumStallReasons, CUpti_PCSamplingGetNumStallReasonsParams,
                   .ctx = target_.context, .numStallReasons = &count);
  std::vector<uint32_t> indexes(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> names(count);
  std::vector<char*> pointers(count);
  for (size_t i = 0; i < count; ++i) pointers[i] = names[i].data();
  CUPTI_SIZED_CALL(cuptiPCSamplingGetStallReasons, CUpti_PCSamplingGetStallReasonsParams,
                   .ctx = target_.context, .numStallReasons = count,
                   .stallReasonIndex = indexes.data(), .stallReasons = pointers.data());
  for (size_t i = 0; i < count; ++i) {
    std::string reason = stall_reason(pointers[i]);
    if (!reason.empty()) reasons_[indexes[i]] = std::move(reason);
  }
  return indexes;
}

void SampleMeter::configure(std::vector<uint32_t> reasons) {
  cupti_buffer_.allocate(reasons.size());
  fetched_.allocate(reasons.size());
  std::vector<CUpti_PCSamplingConfigurationInfo> all;
  const auto set = [&](CUpti_PCSamplingConfigurationAttributeType type) -> auto& {
    all.push_back({.attributeType = type});
    return all.back().attributeData;
  };
#define OPTION(name) CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name
  set(OPTION(STALL_REASON)).stallReasonData = {reasons.size(), reasons.data()};
  set(OPTION(SAMPLING_DATA_BUFFER)).samplingDataBufferData = {&cupti_buffer_.data};
  set(OPTION(COLLECTION_MODE)).collectionModeData = {
      CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED};
  set(OPTION(SAMPLING_PERIOD)).samplingPeriodData = {kShortestPeriodLog2 +
                                                     target_.settings.sampling_interval};
  set(OPTION(HARDWARE_BUFFER_SIZE)).hardwareBufferSizeData = {kHardwareBufferBytes};
  set(OPTION(ENABLE_START_STOP_CONTROL)).enableStartStopControlData = {1};
#undef OPTION
  CUPTI_SIZED_CALL(cuptiPCSamplingSetConfigurationAttribute,
                   CUpti_PCSamplingConfigurationInfoParams, .ctx = target_.context,
                   .numAttributes = all.size(), .pPCSamplingConfigurationInfo = all.data());
}

void SampleMeter::before(Call /*call*/) {
  if (!enabled_) throw Unmeasurable("the program was already ending");
  if (running_) return;
  CUPTI_SIZED_CALL(cuptiPCSamplingStart, CUpti_PCSamplingStartParams, .ctx = target_.context);
  running_ = true;
}

uint64_t SampleMeter::fetch(std::vector<SampledPlace>& places) {
  CUpti_PCSamplingData& data = fetched_.data;
  uint64_t dropped = 0;
  do {
    CUpti_PCSamplingGetDataParams call{CUpti_PCSamplingGetDataParamsSize, nullptr, target_.context,
                                       &data};
    const CUptiResult result = CUPTI_FUNCTION(cuptiPCSamplingGetData)(&call);
    if (result == CUPTI_ERROR_OUT_OF_MEMORY || data.hardwareBufferFull != 0) {
      data.hardwareBufferFull = 0;
      fail("the sampler's buffer overflowed. Raise --sampling-interval");
    }
    cuda::Cupti::for_measuring().check(result, "cuptiPCSamplingGetData");
    dropped += data.droppedSamples + data.nonUsrKernelsTotalSamples;
    for (const CUpti_PCSamplingPCData& record : std::span(data.pPcData, data.totalNumPcs)) {
      SampledPlace place{static_cast<uint32_t>(record.cubinCrc),
                         {record.functionName != nullptr ? record.functionName : "",
                          static_cast<uint32_t>(record.pcOffset)}};
      for (const auto& stall : std::span(record.stallReason, record.stallReasonCount)) {
        const auto reason = reasons_.find(stall.pcSamplingStallReasonIndex);
        if (reason == reasons_.end() || stall.samples == 0) continue;
        place.instruction.stalls[reason->second] += stall.samples;
      }
      places.push_back(std::move(place));
    }
  } while (data.totalNumPcs != 0 || data.remainingNumPcs != 0);
  return dropped;
}

void SampleMeter::after(std::vector<KernelRun> runs) {
  read_clocks();
  try {
    std::vector<SampledPlace> places;
    const uint64_t dropped = fetch(places);
    // CUPTI reports no error where it cannot have the hardware. Each SM that has a warp gives a
    // sample in each period.
    const uint64_t period_ns = uint64_t{1}
                               << (kShortestPeriodLog2 + target_.settings.sampling_interval);
    const bool long_enough = std::any_of(runs.begin(), runs.end(), [&](const KernelRun& run) {
      return run.duration_ns > 100'000 + 16 * period_ns;
    });
    if (places.empty() && dropped == 0 && long_enough) {
      fail("CUPTI gave none. Another process or context may be sampling this GPU");
    }
    sums_.add(runs, places, dropped, true);
  } catch (const Error& error) {
    target_.missed.add(runs, error.what());
  }
}

void SampleMeter::pause() {
  if (!std::exchange(running_, false)) return;
  CUPTI_SIZED_CALL(cuptiPCSamplingStop, CUpti_PCSamplingStopParams, .ctx = target_.context);
}

void SampleMeter::release() {
  sums_.write();
  pause();
}

void SampleMeter::close() {
  release();
  if (!std::exchange(enabled_, false)) return;
  CUPTI_SIZED_CALL(cuptiPCSamplingDisable, CUpti_PCSamplingDisableParams, .ctx = target_.context);
}

}  // namespace warpglass::collect
