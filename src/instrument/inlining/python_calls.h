#pragma once

#include <map>

#include "binary/lines/line_table.h"

namespace warpglass::instrument {

// Triton inlines all functions, and its line tables give only the innermost line. This finds the
// rest in the Python source: the function that holds a line, and the one place that names it.
class PythonCalls {
 public:
  static constexpr uint64_t kLargestSource = 8 << 20;

  // Reads those of the files that are Python, are there, and have the size that was compiled.
  explicit PythonCalls(const std::vector<binary::CompiledFile>& files);

  void add_source(const std::string& path, std::string_view text);
  [[nodiscard]] bool empty() const { return definitions_.empty(); }

  // As LineTable::inline_stack, for a line of code in the real function `symbol`. A function that
  // several others name stands directly under that one, and a call that is not sure has line 0.
  std::vector<binary::InlineFrame> stack_of(const binary::SourceLine& line,
                                            const std::string& symbol);

 private:
  struct Definition {
    std::string name;
    std::string file;
    uint32_t first_line = 0;
    uint32_t last_line = 0;
    std::multimap<std::string, uint32_t, std::less<>> mentions;  // names, with their lines
  };
  struct Caller {
    size_t definition;
    uint32_t line;
  };
  using Callers = std::map<size_t, Caller>;  // by callee; the root is its own caller

  const Callers& callers_in(const std::string& symbol);

  std::vector<Definition> definitions_;
  std::map<std::string, Callers> callers_;  // by real function
};

}  // namespace warpglass::instrument
