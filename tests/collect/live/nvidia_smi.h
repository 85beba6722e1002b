#pragma once

#include "analysis/report.h"

// Checks a recording of tests/gpu/programs/heavy_products.py against what that program printed.
namespace warpglass::test {

struct SmiReading {
  std::string range;
  double watts = 0;
  double sm_mhz = 0;
  double memory_mhz = 0;
  double celsius = 0;
  double limit_watts = 0;
  bool is_capped = false;
};

std::vector<SmiReading> parse_smi_readings(const std::string& printed);

void expect_sensors_as_read(const analysis::Report& report, const std::vector<SmiReading>& theirs);
void expect_throttling_as_read(const analysis::Report& report,
                               const std::vector<SmiReading>& theirs);

}  // namespace warpglass::test
