#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/counters/measurements.h"
#include "profile/ncu/written_numbers.h"

namespace warpglass::profile {

// Gathers the values of Nsight Compute's output. One such as "1,234" waits until the file's other
// numbers have shown which mark is the decimal one.
class NcuValues {
 public:
  static constexpr size_t kMaxMetrics = 20'000;
  static constexpr size_t kMaxValues = size_t{1} << 28;  // launches times metrics

  struct Cell {
    size_t launch = 0;
    uint32_t metric = 0;
    std::string_view text;
    std::string_view unit;
    size_t line = 0;
  };

  // These two throw Error beyond the limits.
  uint32_t metric_index(const std::string& name);
  void add(const Cell& cell);

  // Fills the launches' metrics. Gives a sentence for each kind of value that it had to leave out
  // or to make an assumption about.
  std::vector<std::string> finish(std::deque<MeasuredLaunch>& launches, bool is_as_ncu_writes);

 private:
  struct Undecided {
    size_t launch = 0;
    uint32_t metric = 0;
    double with_point = 0;
    double with_comma = 0;
  };

  // How many values have one trouble, and the first of them.
  struct Trouble {
    size_t count = 0;
    std::string first;
  };

  void note(Trouble& trouble, const Cell& cell) const;
  void store(size_t launch, uint32_t metric, double value);
  void check_size(size_t launches) const;
  std::optional<std::string> decide(bool is_as_ncu_writes);

  std::map<std::string, uint32_t> indexes_;
  std::vector<std::string_view> names_;
  std::vector<std::vector<double>> values_;  // by launch, then index
  std::vector<Undecided> undecided_;
  bool saw_decimal_point_ = false;
  bool saw_decimal_comma_ = false;
  bool undecided_has_point_ = false;
  Trouble ambiguous_, unreadable_, without_unit_;
};

}  // namespace warpglass::profile
