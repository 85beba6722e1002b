#pragma once

#include "binary/lines/line_table.h"

namespace warpglass::binary {

// The source lines of a program or library built with -g, in 16 bytes a row. It has none if its
// debug information is compressed, damaged or in another file.
class HostLines {
 public:
  explicit HostLines(ByteView file);

  [[nodiscard]] SourceLine line_at(uint64_t address) const;

 private:
  struct Row {
    uint64_t address;
    uint32_t file;
    uint32_t line;  // 0 from the end of a sequence on
  };

  void add(const LineProgram& unit);

  std::vector<std::string> files_;
  std::vector<Row> rows_;
};

}  // namespace warpglass::binary
