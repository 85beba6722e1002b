#pragma once

#include <string>
#include <vector>

#include "output/sink.h"

// Headings, paragraphs and aligned columns, for text that is printable already.
namespace warpglass::output {

constexpr size_t kPageWidth = 100;

void write_heading(Sink& sink, std::string_view title);

// Wraps at spaces. `lead` starts the first line, and the others are indented as far.
void write_paragraph(Sink& sink, std::string_view text, std::string_view lead = "  ");

// Says that a list goes on, and where the rest is. Writes nothing if `omitted` is 0.
void write_omission(Sink& sink, uint64_t omitted, std::string_view noun, std::string_view table);

class TextTable {
 public:
  // A title that starts with '<' is of a column that is aligned to the left.
  explicit TextTable(std::vector<std::string> titles);

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  // The width that the page leaves for one more column, beside the rows so far.
  [[nodiscard]] size_t room_left() const;
  void add_column(const std::string& title, const std::vector<std::string>& cells);
  void write(Sink& sink) const;

 private:
  void add_title(std::string title);
  [[nodiscard]] std::vector<size_t> widths() const;

  std::vector<bool> to_left_;
  std::vector<std::vector<std::string>> rows_{1};  // the titles come first
};

}  // namespace warpglass::output
