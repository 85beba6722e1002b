#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

// CSV as programs and spreadsheets write it.
namespace warpglass::profile {

constexpr std::string_view kCsvSeparators = ",;\t|";

// UTF-8 without a byte-order mark. UTF-16 is converted; other bytes stay as they are.
std::string decode_text(ByteView bytes);

struct CsvRecord {
  std::vector<std::string> fields;  // without quotes and the blanks around them
  size_t line = 0;                  // from 1
  bool is_cut = false;              // the text ended inside its last field's quotes
  bool ends_line = false;
};

// A place in a text. Copying one is cheap, so that a caller can try a line with each separator.
class CsvCursor {
 public:
  explicit CsvCursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view line() const;
  [[nodiscard]] size_t line_number() const { return line_; }
  [[nodiscard]] bool is_at_unended_line() const { return line().size() == rest_.size(); }
  void skip_line();
  // A quoted field may go on for several lines.
  void read(char separator, CsvRecord& record);

 private:
  bool read_quoted(std::string& field);

  std::string_view rest_;
  size_t line_ = 1;
};

std::string_view without_blanks(std::string_view text);
std::string lower_case(std::string_view text);

}  // namespace warpglass::profile
