#include <algorithm>

#include "profile/ncu/forms.h"

namespace warpglass::profile {
namespace {

// What follows `key` in "Context 1, Stream 7, Device 0, CC 9.0".
std::string_view attribute_in(std::string_view attributes, std::string_view key) {
  const size_t start = attributes.find(key);
  if (start == attributes.npos) return {};
  attributes.remove_prefix(start + key.size());
  return attributes.substr(0, attributes.find(", "));
}

struct KernelHeading {
  std::string_view kernel, grid, block, attributes;
};

// "copy(float *) (512, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 9.0". A summary has
// "Invocations 3" in place of the context, and old releases have a date in place of the sizes.
std::optional<KernelHeading> kernel_heading_in(std::string_view line) {
  const auto has = [&](std::string_view key) { return read_whole_number(attribute_in(line, key)); };
  if (!(has(", Context ") && has(", Stream ")) && !has(", Invocations ")) return std::nullopt;
  if (const size_t times = line.rfind(")x("); times != line.npos) {
    const size_t start = line.rfind(" (", times);
    const size_t end = line.find(')', times + 1);
    if (start == line.npos || end == line.npos) return std::nullopt;
    return KernelHeading{line.substr(0, start), line.substr(start, times - start),
                         line.substr(times, end - times), line.substr(end)};
  }
  const size_t end = line.rfind(", Context ");
  if (end == line.npos) return std::nullopt;
  std::string_view kernel = line.substr(0, end);
  constexpr std::string_view kDate = ", 2022-Jun-08 16:31:17";
  const size_t date = kernel.rfind(", 20");
  if (date != kernel.npos && kernel.size() - date == kDate.size()) kernel = kernel.substr(0, date);
  return KernelHeading{kernel, "", "", line.substr(end)};
}

// Under each kernel's heading stand tables, whose columns only their rulers tell apart:
//
//     ----------------------- ----------- ------------
//     Metric Name             Metric Unit Metric Value
//     ----------------------- ----------- ------------
//     Elapsed Cycles                cycle      628,069
//     ----------------------- ----------- ------------
//
// A summary has the minimum, the maximum and the average in place of the value. On the raw page a
// table has only the middle ruler.
class TextForm : public NcuForm {
 public:
  explicit TextForm(NcuLaunches& launches) : launches_(launches) {}

  bool starts_at(const CsvCursor& cursor) override {
    const std::string_view line = without_blanks(cursor.line());
    note_process_or_device(line);
    const auto heading = kernel_heading_in(line);
    if (!heading) return false;
    launch_ = launches_.add();
    const auto set = [&](NcuFact fact, std::string_view text) {
      launches_.set(launch_, fact, text);
    };
    set(NcuFact::kKernel, heading->kernel);
    set(NcuFact::kGrid, heading->grid);
    set(NcuFact::kBlock, heading->block);
    const size_t at_sign = std::min(process_.rfind('@'), process_.size());
    set(NcuFact::kProcess, std::string_view(process_).substr(0, at_sign));
    set(NcuFact::kHost, std::string_view(process_).substr(std::min(at_sign + 1, process_.size())));
    for (const std::string_view attributes : {std::string_view(device_), heading->attributes}) {
      set(NcuFact::kDevice, attribute_in(attributes, "Device "));
      set(NcuFact::kComputeCapability, attribute_in(attributes, ", CC "));
    }
    set(NcuFact::kContext, attribute_in(heading->attributes, ", Context "));
    set(NcuFact::kInvocations, attribute_in(heading->attributes, ", Invocations "));
    item_.clear();
    end_table();
    return true;
  }

  void read_row(CsvCursor& cursor) override {
    constexpr std::string_view kTableName = "Table Name :";
    const std::string_view line = cursor.line();
    const std::string_view words = without_blanks(line);
    last_line_ = cursor.line_number();
    if (words.starts_with('-') && words.find_first_not_of("- ") == words.npos) {
      read_ruler(line);
    } else if (words.starts_with("Section:")) {
      item_.clear();
      end_table();
    } else if (words.starts_with(kTableName)) {
      item_ = without_blanks(words.substr(kTableName.size()));
    } else if (words.starts_with("Metric Name ")) {
      has_titles_ = true;
    } else if (cursor.is_at_unended_line() && line.size() < width_) {
      if (words.find("__") != words.npos) launches_.note_cut(last_line_);
    } else if (!starts_.empty()) {
      read_values(line);
    }
    cursor.skip_line();
  }

  void end_of_file() override {
    if (has_border_) launches_.note_cut(last_line_);
  }

 private:
  // "[1142] app@127.0.0.1", and in a summary by GPU "Device 0, CC 9.0".
  void note_process_or_device(std::string_view line) {
    if (line.starts_with('[') && line.find('@') != line.npos &&
        read_whole_number(line.substr(1, line.find(']') - 1))) {
      process_ = line;
      device_.clear();
    } else if (line.starts_with("Device ") && line.find(", CC ") != line.npos) {
      device_ = line;
    }
  }

  void end_table() {
    starts_.clear();
    width_ = 0;
    has_border_ = has_titles_ = below_titles_ = has_rows_ = false;
  }

  void read_ruler(std::string_view line) {
    if (has_rows_ || below_titles_) return end_table();
    has_border_ = has_border_ || !has_titles_;
    below_titles_ = has_titles_;
    starts_.clear();
    for (size_t at = 0; (at = line.find('-', at)) != line.npos; at = line.find(' ', at)) {
      starts_.push_back(at);
    }
    width_ = line.rfind('-') + 1;
    if (starts_.size() != kColumns && starts_.size() != kColumnsInSummary) end_table();
  }

  void read_values(std::string_view line) {
    std::array<std::string_view, kColumnsInSummary> cells;
    for (size_t i = 0; i < starts_.size() && starts_[i] <= line.size(); ++i) {
      // Whatever runs across the columns is not of the table, or has lost its alignment.
      if (starts_[i] != 0 && line[starts_[i] - 1] != ' ') return;
      const size_t end = i + 1 < starts_.size() ? starts_[i + 1] : line.size();
      cells[i] = without_blanks(line.substr(starts_[i], end - starts_[i]));
    }
    const std::string_view value = cells[starts_.size() - 1];
    if (cells[0].empty() || value.empty()) return;
    has_rows_ = true;
    NcuLaunches::Row row{cells[0], item_, cells[1], value, "", "", last_line_};
    if (starts_.size() == kColumnsInSummary) std::tie(row.least, row.most) = {cells[2], cells[3]};
    launches_.add_row(launch_, row);
  }

  static constexpr size_t kColumns = 3;
  static constexpr size_t kColumnsInSummary = 5;

  NcuLaunches& launches_;
  std::string process_, device_;  // their lines
  size_t launch_ = 0;
  size_t last_line_ = 0;
  std::string item_;            // the table's name, under --print-details all
  std::vector<size_t> starts_;  // of the columns; empty outside a table
  size_t width_ = 0;
  bool has_border_ = false;  // a ruler began the table, so another must end it
  bool has_titles_ = false;
  bool below_titles_ = false;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<NcuForm> new_text_form(NcuLaunches& launches) {
  return std::make_unique<TextForm>(launches);
}

}  // namespace warpglass::profile
