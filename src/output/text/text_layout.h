#pragma once

#include <functional>

#include <optional>
#include <string>
#include <vector>

#include "analysis/wording.h"
#include "output/sink.h"

// Headings, paragraphs and aligned columns, for text that is printable already.
namespace warpglass::output {

constexpr size_t kPageWidth = 100;

void write_heading(Sink& sink, std::string_view title);

// Wraps at spaces. `lead` starts the first line, and the others are indented as far.
void write_paragraph(Sink& sink, std::string_view text, std::string_view lead = "  ");

// Says that a list goes on, and where the rest is. Writes nothing if `omitted` is 0.
// Without a table, the rest is in the same command's JSON.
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

// The first rows of a table, whose last column has what room is left.
struct Listing {
  using Row = std::vector<std::string>;

  std::string title;
  Row columns;
  std::string_view noun;  // for the rows that are left out
  std::string_view table;
  size_t max_rows = 8;

  // `names` gives the last column for the number of rows and a width.
  void write(size_t count, const std::function<Row(size_t)>& row,
             const std::function<Row(size_t, size_t)>& names, Sink& sink) const {
    if (count == 0) return;
    const size_t shown = count == max_rows + 1 ? count : std::min(count, max_rows);
    TextTable text(Row(columns.begin(), columns.end() - 1));
    for (size_t i = 0; i < shown; ++i) text.add(row(i));
    text.add_column(columns.back(), names(shown, text.room_left()));
    write_heading(sink, title);
    text.write(sink);
    write_omission(sink, count - shown, noun, table);
  }

  // The last cell of each row is its name.
  template <typename Item, typename MakeRow>
  void write(const std::vector<Item>& items, MakeRow make_row, Sink& sink) const {
    Row last;
    const auto row = [&](size_t i) {
      Row cells = make_row(items[i]);
      last.push_back(analysis::printable(cells.back()));
      cells.pop_back();
      return cells;
    };
    const auto names = [&](size_t /*shown*/, size_t width) {
      for (std::string& name : last) name = analysis::shortened(name, width);
      return last;
    };
    write(items.size(), row, names, sink);
  }
};

// Never "100%" for nearly all, nor "0%" for some.
std::string share_text(uint64_t part, uint64_t whole);
std::string share_text(std::optional<double> share);

}  // namespace warpglass::output
