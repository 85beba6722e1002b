#include <algorithm>

#include "profile/ncu/forms.h"

namespace warpglass::profile {
namespace {

constexpr size_t kNoColumn = SIZE_MAX;

// What each column of a page holds.
struct CsvColumns {
  struct Metric {
    size_t column = 0;
    uint32_t index = 0;
    std::string unit;
  };

  size_t kernel = kNoColumn;
  size_t id = kNoColumn;
  size_t invocations = kNoColumn;
  std::vector<std::pair<size_t, NcuFact>> facts;
  std::vector<size_t> identity;  // those that tell launches apart
  // A page has either these, with a value in each row, or the metrics.
  size_t section = kNoColumn, item = kNoColumn, label = kNoColumn, unit = kNoColumn;
  size_t value = kNoColumn, least = kNoColumn, most = kNoColumn;
  std::vector<Metric> metrics;

  explicit CsvColumns(const std::vector<std::string>& titles = {}) {
    const std::map<std::string_view, size_t*> named{
        {"section name", &section}, {"body item label", &item}, {"metric name", &label},
        {"metric unit", &unit},     {"metric value", &value},   {"average", &value},
        {"minimum", &least},        {"maximum", &most}};
    std::vector<size_t> of_summary;
    for (size_t column = 0; column < titles.size(); ++column) {
      const std::string plain = plain_title(titles[column]);
      if (const auto found = named.find(plain); found != named.end()) {
        *found->second = std::min(*found->second, column);
        continue;
      }
      of_summary.push_back(column);
      if (const auto fact = fact_of_title(plain)) add_fact(column, *fact);
    }
    if (id == kNoColumn) identity = std::move(of_summary);
  }

  void add_fact(size_t column, NcuFact fact) {
    using enum NcuFact;
    facts.emplace_back(column, fact);
    if (fact == kKernel || fact == kFunction) kernel = std::min(kernel, column);
    if (fact == kId) id = std::min(id, column);
    if (fact == kInvocations) invocations = column;
    if (fact == kId || fact == kKernel || fact == kFunction || fact == kPid || fact == kHost)
      identity.push_back(column);
  }

  // One that has a whole number in each of Nsight Compute's rows.
  [[nodiscard]] size_t number() const { return id != kNoColumn ? id : invocations; }
};

class CsvForm : public NcuForm {
 public:
  explicit CsvForm(NcuLaunches& launches) : launches_(launches) {}

  bool starts_at(const CsvCursor& cursor) override {
    const std::string lower = lower_case(cursor.line());
    if (lower.find(" name") == lower.npos && lower.find("_name") == lower.npos) return false;
    for (const char separator : kCsvSeparators) {
      CsvCursor(cursor.line()).read(separator, record_);
      if (std::ranges::none_of(record_.fields, is_kernel_title)) continue;
      CsvColumns columns(record_.fields);
      if (columns.number() == kNoColumn) continue;
      start_page(std::move(columns), separator);
      return true;
    }
    return false;
  }

  void read_row(CsvCursor& cursor) override {
    // The program's own output may stand between the rows, and may have quotes that never close.
    CsvCursor(cursor.line()).read(separator_, record_);
    if (!read_whole_number(field(columns_.number())) || field(columns_.kernel).empty()) {
      if (!has_rows_) read_units();
      return cursor.skip_line();
    }
    cursor.read(separator_, record_);
    const auto& metrics = columns_.metrics;
    const size_t needed = metrics.empty() ? columns_.value : metrics.back().column;
    if (record_.is_cut || (!record_.ends_line && record_.fields.size() <= needed)) {
      launches_.note_cut(record_.line);
      record_.fields.pop_back();
    }
    if (field(columns_.kernel).empty()) return;
    columns_.label != kNoColumn ? read_value_row() : read_launch_row();
    has_rows_ = true;
  }

 private:
  struct KnownLaunch {
    size_t index = 0;
    std::string first_row;
  };

  void start_page(CsvColumns columns, char separator) {
    columns_ = std::move(columns);
    separator_ = separator;
    launches_.note_separator(separator);
    has_rows_ = false;
    for (size_t i = 0; i < record_.fields.size() && columns_.label == kNoColumn; ++i) {
      if (const auto metric = metric_of_title(record_.fields[i])) {
        columns_.metrics.push_back({i, launches_.metric_index(metric->name), metric->unit});
      }
    }
  }

  [[nodiscard]] std::string_view field(size_t column) const {
    return column < record_.fields.size() ? record_.fields[column] : std::string_view();
  }

  [[nodiscard]] std::string joined(const std::vector<size_t>& columns) const {
    std::string text;
    for (const size_t column : columns) (text += field(column)) += '\n';
    return text;
  }

  void read_units() {
    if (!field(columns_.number()).empty() || !field(columns_.kernel).empty()) return;
    for (CsvColumns::Metric& metric : columns_.metrics) {
      if (!field(metric.column).empty()) metric.unit = field(metric.column);
    }
  }

  size_t add_launch() {
    const size_t launch = launches_.add();
    for (const auto& [column, fact] : columns_.facts) launches_.set(launch, fact, field(column));
    return launch;
  }

  void read_launch_row() {
    const size_t launch = add_launch();
    for (const auto& [column, metric, unit] : columns_.metrics) {
      if (column >= record_.fields.size()) break;
      launches_.add_value({launch, metric, field(column), unit, record_.line});
    }
  }

  void read_value_row() {
    const std::string identity = joined(columns_.identity);
    // After a header another run counts from 0 again, unless the last launch simply goes on.
    if (!has_rows_ && identity != last_identity_) known_.clear();
    last_identity_ = identity;
    if (field(columns_.label).empty()) return;  // one of Nsight Compute's own rules
    // Runs may agree in all that names a launch. A launch that starts again is another one.
    std::string row = joined({columns_.section, columns_.item, columns_.label});
    row += field(columns_.unit) == "%" ? "%" : "";  // two metrics are called "Memory Throughput"
    const auto [known, is_new] = known_.try_emplace(identity);
    if (is_new || known->second.first_row == row) known->second = {add_launch(), std::move(row)};
    launches_.add_row(
        known->second.index,
        {field(columns_.label), field(columns_.item), field(columns_.unit), field(columns_.value),
         field(columns_.least), field(columns_.most), record_.line});
  }

  NcuLaunches& launches_;
  char separator_ = ',';
  CsvColumns columns_;
  bool has_rows_ = false;  // since the header
  CsvRecord record_;
  std::map<std::string, KnownLaunch> known_;  // by identity
  std::string last_identity_;
};

}  // namespace

std::unique_ptr<NcuForm> new_csv_form(NcuLaunches& launches) {
  return std::make_unique<CsvForm>(launches);
}

}  // namespace warpglass::profile
