#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

struct CUpti_Profiler_Host_Object;

namespace warpglass::cuda {

using MetricNames = std::vector<std::string>;

// Asks for each SM's own value. CUPTI has those only for what it counts by patching the code.
constexpr std::string_view kPerSmSuffix = ".per_sm";

// As CUPTI takes a list of names. It is valid as long as they are.
std::vector<const char*> c_strings(const MetricNames& names);

// The chips that CUPTI knows, such as "GH100".
std::vector<std::string> known_chips();
// Throws Error if there is no such GPU. It starts CUDA, but makes no context.
std::string chip_of_device(int device);

// What CUPTI knows about the metrics of one chip. It needs no GPU and no driver.
class MetricCatalog {
 public:
  enum class Kind : uint8_t { kCounter, kRatio, kThroughput };
  struct Description {
    Kind kind = Kind::kCounter;
    std::string unit;
    std::string text;
  };
  // How the hardware is set up to measure some metrics.
  struct Configuration {
    Bytes image;
    uint32_t passes = 0;
  };

  enum class Use : uint8_t { kByKernel, kOverTime };

  explicit MetricCatalog(std::string chip, Use use = Use::kByKernel);

  [[nodiscard]] const std::string& chip() const { return chip_; }
  // Without suffixes such as ".sum"; sorted.
  [[nodiscard]] MetricNames base_names() const;
  // Nothing if the chip lacks the metric.
  [[nodiscard]] std::optional<Description> describe(const std::string& name) const;
  [[nodiscard]] const MetricNames& suffixes(const std::string& base_name) const;
  // Whether this is a whole name, with a suffix that the metric has.
  [[nodiscard]] bool can_measure(const std::string& name) const;
  // With kPerSmSuffix; sorted.
  [[nodiscard]] MetricNames per_sm_names() const;
  [[nodiscard]] bool can_count_per_sm(const std::string& name) const;

  // Takes some milliseconds. Throws Error unless can_measure() holds for each name.
  [[nodiscard]] Configuration configure(const MetricNames& names) const;
  // The values of one range in a counter image.
  [[nodiscard]] std::vector<double> evaluate(ByteView image, size_t range,
                                             const MetricNames& names) const;

 private:
  // Their descriptions, by name.
  [[nodiscard]] const std::map<std::string, std::string>& per_sm_metrics() const;

  std::string chip_;
  Use use_;
  std::shared_ptr<CUpti_Profiler_Host_Object> host_;
  mutable std::map<Kind, MetricNames> suffixes_;
  mutable std::optional<std::map<std::string, std::string>> per_sm_;
};

}  // namespace warpglass::cuda
