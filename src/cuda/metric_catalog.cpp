#include "cuda/metric_catalog.h"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include <algorithm>

#include "base/error.h"
#include "cuda/cupti_library.h"
#include "cuda/driver.h"

namespace warpglass::cuda {
namespace {

std::shared_ptr<CUpti_Profiler_Host_Object> open_host(const std::string& chip,
                                                      MetricCatalog::Use use) {
  const CUpti_ProfilerType type = use == MetricCatalog::Use::kByKernel
                                      ? CUPTI_PROFILER_TYPE_RANGE_PROFILER
                                      : CUPTI_PROFILER_TYPE_PM_SAMPLING;
  return {CUPTI_CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                     .profilerType = type, .pChipName = chip.c_str())
              .pHostObject,
          [close = CUPTI_FUNCTION(cuptiProfilerHostDeinitialize)](auto* host) {
            CUpti_Profiler_Host_Deinitialize_Params parameters{
                CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, nullptr, host};
            close(&parameters);
          }};
}

// "TPC.TriageCompute.sm__x.avg.pct" gives "TPC.TriageCompute.sm__x".
std::string without_suffix(const std::string& name) {
  return name.substr(0, name.find('.', name.find("__")));
}

struct KnownMetric {
  std::string name;  // as CUPTI took it
  MetricCatalog::Description description;
};

// Before CUDA 13, CUPTI knows a metric only with a suffix, so one of each kind is tried too.
std::optional<KnownMetric> look_up(CUpti_Profiler_Host_Object* host, const std::string& name) {
  const auto text = [](const char* words) { return words != nullptr ? words : ""; };
  for (const char* suffix : {"", ".sum", ".ratio", ".avg.pct_of_peak_sustained_elapsed"}) {
    const std::string whole = name + suffix;
    CUpti_Profiler_Host_GetMetricProperties_Params found{
        CUpti_Profiler_Host_GetMetricProperties_Params_STRUCT_SIZE, nullptr, host, whole.c_str()};
    if (CUPTI_FUNCTION(cuptiProfilerHostGetMetricProperties)(&found) == CUPTI_SUCCESS) {
      return KnownMetric{whole,
                         {static_cast<MetricCatalog::Kind>(found.metricType), text(found.pDimUnit),
                          text(found.pDescription)}};
    }
  }
  return {};
}

}  // namespace

std::vector<const char*> c_strings(const MetricNames& names) {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

std::vector<std::string> known_chips() {
  const auto chips =
      CUPTI_CALL(cuptiProfilerHostGetSupportedChips, CUpti_Profiler_Host_GetSupportedChips_Params);
  std::vector<std::string> names(chips.ppChipNames, chips.ppChipNames + chips.numChips);
  std::erase(names, "GV11B");  // CUPTI lists it, but has no metrics for it
  return names;
}

std::string chip_of_device(int device) {
  check(driver().cuInit(0), "start CUDA");
  CUPTI_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
  return CUPTI_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                    .deviceIndex = static_cast<size_t>(device))
      .pChipName;
}

MetricCatalog::MetricCatalog(std::string chip, Use use)
    : chip_(std::move(chip)), use_(use), host_(open_host(chip_, use_)) {}

MetricNames MetricCatalog::base_names() const {
  MetricNames names;
  for (int type = 0; type < CUPTI_METRIC_TYPE__COUNT; ++type) {
    const auto found =
        CUPTI_CALL(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
                   .pHostObject = host_.get(), .metricType = static_cast<CUpti_MetricType>(type));
    names.insert(names.end(), found.ppMetricNames, found.ppMetricNames + found.numMetrics);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::optional<MetricCatalog::Description> MetricCatalog::describe(const std::string& name) const {
  if (can_count_per_sm(name)) return Description{Kind::kCounter, "", per_sm_metrics().at(name)};
  const auto metric = look_up(host_.get(), name);
  return metric ? std::optional(metric->description) : std::nullopt;
}

const MetricNames& MetricCatalog::suffixes(const std::string& base_name) const {
  static const auto* const none = new MetricNames;
  const auto metric = look_up(host_.get(), base_name);
  if (!metric) return *none;
  const Kind kind = metric->description.kind;
  MetricNames& known = suffixes_[kind];
  if (!known.empty()) return known;
  const auto found =
      CUPTI_CALL(cuptiProfilerHostGetSubMetrics, CUpti_Profiler_Host_GetSubMetrics_Params,
                 .pHostObject = host_.get(), .metricType = static_cast<CUpti_MetricType>(kind),
                 .pMetricName = metric->name.c_str());
  known.assign(found.ppSubMetrics, found.ppSubMetrics + found.numOfSubmetrics);
  return known;
}

bool MetricCatalog::can_measure(const std::string& name) const {
  const std::string base = without_suffix(name);
  const MetricNames& known = suffixes(base);
  return std::find(known.begin(), known.end(), name.substr(base.size())) != known.end();
}

const std::map<std::string, std::string>& MetricCatalog::per_sm_metrics() const {
  if (per_sm_) return *per_sm_;
  per_sm_.emplace();
  try {
    std::vector<CUpti_SassMetrics_MetricDetails> all(
        CUPTI_CALL(cuptiSassMetricsGetNumOfMetrics, CUpti_SassMetrics_GetNumOfMetrics_Params,
                   .pChipName = chip_.c_str())
            .numOfMetrics);
    CUPTI_CALL(cuptiSassMetricsGetMetrics, CUpti_SassMetrics_GetMetrics_Params,
               .pChipName = chip_.c_str(), .numOfMetrics = all.size(), .pMetricsList = all.data());
    for (const auto& [id, name, text] : all) {
      per_sm_->emplace(name + std::string(kPerSmSuffix), text != nullptr ? text : "");
    }
  } catch (const Error&) {
    // CUPTI cannot patch this chip's code, so it has none.
  }
  return *per_sm_;
}

MetricNames MetricCatalog::per_sm_names() const {
  MetricNames names;
  for (const auto& [name, text] : per_sm_metrics()) names.push_back(name);
  return names;
}

bool MetricCatalog::can_count_per_sm(const std::string& name) const {
  return name.ends_with(kPerSmSuffix) && per_sm_metrics().contains(name);
}

MetricCatalog::Configuration MetricCatalog::configure(const MetricNames& names) const {
  const auto host = open_host(chip_, use_);  // one that has been given metrics keeps them
  std::vector<const char*> pointers = c_strings(names);
  CUPTI_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
             .pHostObject = host.get(), .ppMetricNames = pointers.data(),
             .numMetrics = pointers.size());
  Bytes image(CUPTI_CALL(cuptiProfilerHostGetConfigImageSize,
                         CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host.get())
                  .configImageSize);
  CUPTI_CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
             .pHostObject = host.get(), .configImageSize = image.size(),
             .pConfigImage = image.data());
  const size_t passes =
      CUPTI_CALL(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                 .configImageSize = image.size(), .pConfigImage = image.data())
          .numOfPasses;
  return {std::move(image), static_cast<uint32_t>(passes)};
}

std::vector<double> MetricCatalog::evaluate(ByteView image, size_t range,
                                            const MetricNames& names) const {
  std::vector<const char*> pointers = c_strings(names);
  std::vector<double> values(names.size());
  CUPTI_CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
             .pHostObject = host_.get(), .pCounterDataImage = image.data(),
             .counterDataImageSize = image.size(), .rangeIndex = range,
             .ppMetricNames = pointers.data(), .numMetrics = pointers.size(),
             .pMetricValues = values.data());
  return values;
}

}  // namespace warpglass::cuda
