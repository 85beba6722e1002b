#include "profile/ncu/csv_records.h"

#include <utf8.h>

#include <algorithm>

namespace warpglass::profile {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// What does not decode, such as half a character at the end of a cut file, ends the text.
std::string from_utf16(ByteView bytes, bool is_big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t at = 0; at < units.size(); ++at) {
    const auto unit = load<char16_t>(bytes, 2 * at);
    units[at] = is_big_endian ? __builtin_bswap16(unit) : unit;
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    // `text` has all that came before.
  }
  return text;
}

}  // namespace

std::string decode_text(ByteView bytes) {
  std::string_view text = as_text(bytes);
  if (text.starts_with("\xFF\xFE")) return from_utf16(bytes.subspan(2), false);
  if (text.starts_with("\xFE\xFF")) return from_utf16(bytes.subspan(2), true);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return std::string(text);
}

std::string_view CsvCursor::line() const {
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  return {rest_.begin(), std::find_if(rest_.begin(), rest_.end(), ends_line)};
}

void CsvCursor::skip_line() {
  rest_.remove_prefix(line().size());
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  // Each of the files that were joined may start with a byte-order mark.
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  ++line_;
}

bool CsvCursor::read_quoted(std::string& field) {
  while (rest_.starts_with('"')) {
    const size_t close = rest_.find('"', 1);
    const std::string_view part = rest_.substr(1, close - 1);
    field += part;
    line_ += std::count(part.begin(), part.end(), '\n');
    rest_.remove_prefix(close == rest_.npos ? rest_.size() : close + 1);
    if (close == std::string_view::npos) return false;
    if (rest_.starts_with('"')) field += '"';
  }
  return true;
}

void CsvCursor::read(char separator, CsvRecord& record) {
  record.fields.clear();
  record.line = line_;
  const auto ends_field = [&](char c) { return c == separator || c == '\n' || c == '\r'; };
  while (true) {
    std::string field;
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    record.is_cut = !read_quoted(field);
    const size_t length = std::find_if(rest_.begin(), rest_.end(), ends_field) - rest_.begin();
    field += rest_.substr(0, length);
    rest_.remove_prefix(length);
    record.fields.emplace_back(without_blanks(field));
    if (!rest_.starts_with(separator)) break;
    rest_.remove_prefix(1);
  }
  record.ends_line = !rest_.empty();
  skip_line();
}

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
    if (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(2);
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(2);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace warpglass::profile
