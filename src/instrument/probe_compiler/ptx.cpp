#include "instrument/probe_compiler/ptx.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "instrument/probe_compiler/words.h"

namespace warpglass::instrument {
namespace {

// "a, {b, c}, [d+4]"
std::vector<std::vector<std::string>> ptx_operands(std::string_view text) {
  std::vector<std::vector<std::string>> operands;
  for (text = trimmed(text); !text.empty(); text = trimmed(text)) {
    const size_t close = text[0] == '{' ? text.find('}') : 0;
    const size_t end = std::min(text.find(',', std::min(close, text.size())), text.size());
    operands.push_back(split_words(text.substr(0, end), "{}[],|+ \t\n"));
    if (operands.back().empty()) fail("its PTX has an empty operand");
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return operands;
}

class PtxFunctionReader {
 public:
  void read_line(std::string_view line) {
    if (line.starts_with(".loc")) return read_location(split_words(line, " \t,"));
    for (const char each : line) {
      const bool is_scope = (each == '{' || each == '}') && trimmed(statement_).empty();
      if (is_scope) {
        depth_ += each == '{' ? 1 : -1;
      } else if (each == ';') {
        read_statement(trimmed(statement_));
        statement_.clear();
      } else {
        statement_ += each;
      }
    }
    if (const std::string_view label = trimmed(statement_); label.ends_with(':')) {
      start_block();
      labels_[std::string(label.substr(0, label.size() - 1))] = blocks_.size() - 1;
      statement_.clear();
    }
    statement_ += ' ';
  }

  [[nodiscard]] bool has_ended() const { return depth_ <= 0; }

  std::vector<PtxBlock> finish() {
    for (const auto& [block, label] : jumps_) {
      const auto found = labels_.find(label);
      if (found == labels_.end() && !label.empty()) fail("its PTX lacks the label {}", label);
      PtxBlock& from = blocks_[block];
      (from.condition.empty() ? from.next : from.taken) =
          label.empty() ? PtxBlock::kEnd : found->second;
    }
    return in_flow_order(std::move(blocks_));
  }

 private:
  // ".loc 2 40 5, function_name NAME, inlined_at 1 12 3"
  void read_location(const std::vector<std::string>& words) {
    for (const size_t file : {size_t{1}, size_t{7}}) {
      if (words.size() <= file + 1 || words[file] != "1") continue;
      line_ = static_cast<uint32_t>(ptx_number(words[file + 1]));
      return;
    }
  }

  void start_block() {
    blocks_.back().next = blocks_.size();
    blocks_.emplace_back();
  }

  void read_statement(std::string_view text) {
    if (text.empty() || text[0] == '.') return;
    PtxInstruction instruction{.line = line_};
    if (text[0] == '@') instruction.guard = take_word(text).substr(1);
    instruction.opcode = split_words(take_word(text), ".");
    if (instruction.opcode.empty()) fail("its PTX has an empty instruction");
    const std::string& name = instruction.opcode[0];
    if (name == "bra" || name == "ret") {
      blocks_.back().condition = instruction.guard;
      jumps_.emplace_back(blocks_.size() - 1, trimmed(text));
      return start_block();
    }
    if (name != "call") instruction.operands = ptx_operands(text);
    blocks_.back().instructions.push_back(std::move(instruction));
  }

  std::vector<PtxBlock> blocks_{1};
  std::map<std::string, size_t> labels_;
  std::vector<std::pair<size_t, std::string>> jumps_;  // no label: a return
  std::string statement_;
  uint32_t line_ = 0;
  int depth_ = 0;
};

// ".visible .global .align 4 .b8 name[16] = {82, 79};"
PtxVariable read_ptx_variable(std::string_view line) {
  const size_t equals = std::min(line.find('='), line.size());
  const auto words = split_words(line.substr(0, std::min(equals, line.find('['))), " \t;");
  PtxVariable variable{words.back()};
  const bool has_bytes = std::ranges::count(words, ".b8") > 0;
  if (!has_bytes && std::ranges::count(words, ".u32") == 0) return variable;
  for (const std::string& word : split_words(line.substr(equals), "={}, ;")) {
    const auto number = static_cast<uint32_t>(ptx_number(word));
    if (has_bytes) variable.initial.push_back(static_cast<uint8_t>(number));
    if (!has_bytes) append(variable.initial, number);
  }
  return variable;
}

}  // namespace

bool PtxInstruction::has(std::string_view modifier) const {
  return std::ranges::find(opcode, modifier) != opcode.end();
}

uint64_t ptx_number(std::string_view text) {
  std::string_view digits = text;
  const bool negative = digits.starts_with('-');
  if (negative) digits.remove_prefix(1);
  const bool hexadecimal = digits.starts_with("0x");
  if (hexadecimal) digits.remove_prefix(2);
  if (digits.ends_with('U')) digits.remove_suffix(1);
  uint64_t number = 0;
  const char* const end = digits.data() + digits.size();
  const auto result = std::from_chars(end - digits.size(), end, number, hexadecimal ? 16 : 10);
  if (result.ec != std::errc() || result.ptr != end) fail("'{}' is not a whole number", text);
  return negative ? 0 - number : number;
}

PtxModule parse_ptx(std::string_view text) {
  PtxModule module;
  std::string function;
  PtxFunctionReader reader;
  bool in_body = false;
  for (const std::string& whole : split_words(text, "\n")) {
    const std::string_view line = trimmed(std::string_view(whole).substr(0, whole.find("//")));
    const auto words = in_body ? std::vector<std::string>() : split_words(line, " \t(;");
    in_body = in_body || (line == "{" && !function.empty());
    if (in_body) {
      reader.read_line(line);
      if (!reader.has_ended()) continue;
      module.functions[std::exchange(function, "")] = std::exchange(reader, {}).finish();
      in_body = false;
    } else if (std::ranges::count(words, ".func") + std::ranges::count(words, ".entry") > 0) {
      function = words.back();
    } else if (std::ranges::count(words, ".global") > 0) {
      module.variables.push_back(read_ptx_variable(line));
    } else if (line.ends_with(';') || line.starts_with(".section")) {
      function.clear();  // it was only declared
    }
  }
  if (in_body) fail("its PTX is cut short");
  return module;
}

}  // namespace warpglass::instrument
