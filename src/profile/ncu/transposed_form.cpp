#include <algorithm>

#include "profile/ncu/forms.h"

namespace warpglass::profile {
namespace {

// Each row is a title and then a cell for each launch:
//
//     ID,0,1
//     Function Name,copy,scale
//     gpu__time_duration.sum [us],347.74,12.5
class TransposedForm : public NcuForm {
 public:
  explicit TransposedForm(NcuLaunches& launches) : launches_(launches) {}

  bool starts_at(const CsvCursor& cursor) override {
    constexpr size_t kTitleBytes = 8;
    if (lower_case(cursor.line().substr(0, kTitleBytes)).find("id") == std::string::npos)
      return false;
    for (const char separator : kCsvSeparators) {
      CsvCursor(cursor.line()).read(separator, record_);
      const std::vector<std::string>& fields = record_.fields;
      if (fields.size() < 2 || lower_case(fields[0]) != "id" || !read_whole_number(fields[1]) ||
          !names_kernels_soon(cursor, separator)) {
        continue;
      }
      separator_ = separator;
      launches_.note_separator(separator);
      first_ = launches_.size();
      for (count_ = 0; count_ + 1 < fields.size() && !fields[count_ + 1].empty(); ++count_) {
        launches_.set(launches_.add(), NcuFact::kId, fields[count_ + 1]);
      }
      return true;
    }
    return false;
  }

  void read_row(CsvCursor& cursor) override {
    const size_t line = cursor.line_number();
    const bool is_last = cursor.is_at_unended_line();
    CsvCursor(cursor.line()).read(separator_, record_);
    cursor.skip_line();
    std::vector<std::string>& fields = record_.fields;
    if (is_last && (record_.is_cut || fields.size() <= count_)) {
      launches_.note_cut(line);
      fields.pop_back();
    }
    if (fields.size() < 2) return;
    const size_t cells = std::min(count_, fields.size() - 1);
    if (const auto fact = fact_of_title(plain_title(fields[0]))) {
      for (size_t i = 0; i < cells; ++i) launches_.set(first_ + i, *fact, fields[i + 1]);
    } else if (const auto metric = metric_of_title(fields[0])) {
      const uint32_t index = launches_.metric_index(metric->name);
      for (size_t i = 0; i < cells; ++i) {
        launches_.add_value({first_ + i, index, fields[i + 1], metric->unit, line});
      }
    }
  }

 private:
  // The program's own output may have a line such as "id,3" too.
  static bool names_kernels_soon(CsvCursor cursor, char separator) {
    constexpr int kMostRowsBefore = 40;
    for (int row = 0; row < kMostRowsBefore && !cursor.at_end(); ++row, cursor.skip_line()) {
      CsvRecord title;
      CsvCursor(cursor.line().substr(0, cursor.line().find(separator))).read(separator, title);
      if (is_kernel_title(title.fields[0])) return true;
    }
    return false;
  }

  NcuLaunches& launches_;
  char separator_ = ',';
  size_t first_ = 0;  // the launch of the first column
  size_t count_ = 0;
  CsvRecord record_;
};

}  // namespace

std::unique_ptr<NcuForm> new_transposed_form(NcuLaunches& launches) {
  return std::make_unique<TransposedForm>(launches);
}

}  // namespace warpglass::profile
