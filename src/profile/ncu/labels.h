#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What the titles and labels of Nsight Compute's output mean.
namespace warpglass::profile {

// What a file says of a launch besides its metrics.
enum class NcuFact : uint8_t {
  kId,
  kKernel,
  kFunction,  // the kernel's short name
  kProcess,   // "[PID] PROGRAM"
  kPid,
  kProgram,
  kHost,
  kContext,
  kGrid,
  kBlock,
  kComputeCapability,
  kDevice,
  kDeviceName,
  kInvocations,
};

// In lower case, with spaces for underscores, and without a unit in brackets.
std::string plain_title(std::string_view title);
std::optional<NcuFact> fact_of_title(std::string_view plain);
bool is_kernel_title(std::string_view title);

struct TitledMetric {
  std::string name;
  std::string unit;  // the GUI puts it in the title, as in "gpu__time_duration.sum [us]"
};
std::optional<TitledMetric> metric_of_title(std::string_view title);

// The metric that a row of Nsight Compute's details page shows; empty for a label that we have no
// use for. `item` is the row's "Body Item Label", if the file has that column.
std::string metric_of_label(std::string_view label, std::string_view item, std::string_view unit);

}  // namespace warpglass::profile
