#pragma once

#include <set>

#include "profile/ncu/labels.h"
#include "profile/ncu/values.h"

namespace warpglass::profile {

struct NcuImport {
  Measurements measurements;
  std::string program;
  std::vector<std::string> notes;  // on what was left out or assumed
  size_t cut_line = 0;             // 0 if none is cut short
};

// Gathers the launches of Nsight Compute's output, whatever its form. The facts and values of a
// launch may come in any order. An entry of a summary is one launch that stands for several.
class NcuLaunches {
 public:
  static constexpr size_t kMaxLaunches = size_t{1} << 22;

  // A value that stands beside its label, as on the details page. Only a summary has extremes.
  struct Row {
    std::string_view label, item, unit, value, least, most;
    size_t line = 0;
  };

  // Gives the new launch's index. Throws Error beyond the limit, and so do the others.
  size_t add();
  void set(size_t index, NcuFact fact, std::string_view text);
  void add_row(size_t launch, const Row& row);
  // For the forms that name a metric once for all launches.
  uint32_t metric_index(const std::string& name) { return values_.metric_index(name); }
  void add_value(const NcuValues::Cell& cell);

  void note_cut(size_t line) { result_.cut_line = line; }
  // Any but ncu's own comma shows that a spreadsheet has saved the file, in its locale.
  void note_separator(char separator) { is_as_ncu_writes_ = is_as_ncu_writes_ && separator == ','; }

  [[nodiscard]] size_t size() const { return extras_.size(); }
  // Leaves out the launches that have no name or no value.
  NcuImport finish();

 private:
  struct Extra {
    std::string host, pid;
    std::optional<uint32_t> device;
    bool has_values = false;
  };

  void add_summary_notes();

  NcuImport result_;
  std::deque<Extra> extras_;  // one for each launch
  NcuValues values_;
  std::set<std::string> uneven_kernels_;
  bool is_as_ncu_writes_ = true;
};

}  // namespace warpglass::profile
