#include "output/text/text_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/wording.h"

namespace warpglass::output {
namespace {

using analysis::text_width;

constexpr std::string_view kGap = "  ";

}  // namespace

void write_heading(Sink& sink, std::string_view title) { sink.write(fmt::format("\n{}\n", title)); }

void write_paragraph(Sink& sink, std::string_view text, std::string_view lead) {
  std::string line(lead);
  bool line_has_words = false;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (line_has_words && text_width(line) + 1 + text_width(word) > kPageWidth) {
      sink.write(line + "\n");
      line.assign(lead.size(), ' ');
    } else if (line_has_words) {
      line += ' ';
    }
    line += word;
    line_has_words = true;
  }
  sink.write(line + "\n");
}

void write_omission(Sink& sink, uint64_t omitted, std::string_view noun, std::string_view table) {
  if (omitted == 0) return;
  if (table.empty())
    return write_paragraph(
        sink, fmt::format("... and {}: see `--json`.", analysis::counted(omitted, noun)));
  write_paragraph(sink, fmt::format("... and {}: see `warpglass export --format csv --table {}`.",
                                    analysis::counted(omitted, noun), table));
}

TextTable::TextTable(std::vector<std::string> titles) {
  for (std::string& title : titles) add_title(std::move(title));
}

void TextTable::add_title(std::string title) {
  to_left_.push_back(title.starts_with('<'));
  if (to_left_.back()) title.erase(0, 1);
  rows_[0].push_back(std::move(title));
}

void TextTable::add_column(const std::string& title, const std::vector<std::string>& cells) {
  add_title(title);
  for (size_t i = 0; i < cells.size(); ++i) rows_.at(i + 1).push_back(cells[i]);
}

std::vector<size_t> TextTable::widths() const {
  std::vector<size_t> widths(to_left_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths.at(i), text_width(row[i]));
  }
  return widths;
}

size_t TextTable::room_left() const {
  constexpr size_t kLeastRoom = 20;
  size_t used = kGap.size();
  for (const size_t width : widths()) used += width + kGap.size();
  return std::max(kPageWidth, used + kLeastRoom) - used;
}

void TextTable::write(Sink& sink) const {
  const std::vector<size_t> column_widths = widths();
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(column_widths[i] - text_width(row[i]), ' ');
      line += kGap;
      line += to_left_[i] ? row[i] + padding : padding + row[i];
    }
    line.erase(line.find_last_not_of(' ') + 1);
    sink.write(line + "\n");
  }
}

std::string share_text(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
}

std::string share_text(uint64_t part, uint64_t whole) {
  if (whole == 0) return "-";
  const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
  if (part != 0 && percent < 0.1) return "<0.1%";
  return fmt::format("{:.1f}%", part < whole ? std::min(percent, 99.9) : percent);
}

}  // namespace warpglass::output
