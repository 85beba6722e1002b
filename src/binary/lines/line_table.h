#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "binary/lines/line_program.h"

namespace warpglass::binary {

struct SourceLine {
  std::string file;  // empty where the line is not known
  uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

// A line, and the inlined function in which it stands.
struct InlineFrame {
  SourceLine source;
  std::string symbol;  // empty for the function that really holds the instruction
};

// The source lines of a cubin built with -lineinfo or -G. It keeps no reference to the cubin.
// Missing or damaged line information gives a table without lines.
class LineTable {
 public:
  // The lines of the PTX that the cubin was made from have a table of their own.
  enum class Of : uint8_t { kSource, kPtx };

  explicit LineTable(ByteView cubin, Of text = Of::kSource);

  // Where an instruction was written: for inlined code, in the innermost function.
  [[nodiscard]] SourceLine instruction_line(uint32_t section, uint32_t offset) const;
  // The outermost line of the instruction that starts a function; none if no row starts there.
  [[nodiscard]] SourceLine starting_line(uint32_t section, uint32_t offset) const;
  // The instruction's own line, then the line at which that was inlined, and so on, to a depth of
  // 256. Empty if the line is not known.
  [[nodiscard]] std::vector<InlineFrame> inline_stack(uint32_t section, uint32_t offset) const;
  [[nodiscard]] bool has_inlined_code() const { return inlinings_.size() > 1; }
  // The files that hold code. One that several units include may stand more than once.
  [[nodiscard]] const std::vector<CompiledFile>& files() const { return files_; }
  // For each of those, the lines that hold code.
  [[nodiscard]] std::vector<std::set<uint32_t>> lines_by_file() const;

 private:
  struct Row {
    uint64_t address;  // the section's index in the high word, the offset in the low one
    uint32_t file;
    uint32_t line;          // 0 from the end of a sequence to the start of the next
    uint32_t inlining = 0;  // an index into inlinings_; 0 if the code was not inlined
  };

  struct Inlining {
    uint32_t symbol;
    Row call;
  };

  class Reader;
  [[nodiscard]] const Row* row_at(uint32_t section, uint32_t offset) const;
  [[nodiscard]] SourceLine line_of(const Row& row) const;

  std::vector<CompiledFile> files_;
  std::vector<std::string> symbols_;
  std::vector<Inlining> inlinings_{1};
  std::vector<Row> rows_;  // by address; at one address, from the outermost function inwards
};

}  // namespace warpglass::binary
