#include "profile/probes/probed_code.h"

#include <sstream>

#include "base/names.h"
#include "binary/elf/functions.h"
#include "binary/sass/instruction.h"
#include "profile/source/sources.h"

namespace warpglass::profile::probes {

ProbedCode::ProbedCode(ByteView cubin) : lines_(cubin) {
  const binary::Cubin parsed(cubin);
  const binary::FunctionIndex index(parsed);
  for (const binary::FunctionRange& function : index.all()) {
    functions_[{function.section, function.begin}] =
        demangle(parsed.symbols()[function.symbol].name);
  }
}

void ProbedCode::add_opcodes(const std::map<uint32_t, std::string>& opcodes) {
  for (const auto& [section, text] : opcodes) {
    const auto [list, is_new] = opcodes_.try_emplace(section);
    std::istringstream words(is_new ? text : "");
    for (std::string word; words >> word;) list->second.push_back(word);
  }
}

bool ProbedCode::holds(const ProbedSpan& span) const {
  const auto list = opcodes_.find(span.section);
  return list != opcodes_.end() && span.instructions > 0 &&
         uint64_t{span.offset} / binary::kInstructionBytes + span.instructions <=
             list->second.size();
}

Instruction ProbedCode::at(const ProbedSpan& span, uint32_t index) const {
  const uint32_t offset = span.offset + index * binary::kInstructionBytes;
  Instruction found{.offset = offset,
                    .opcode = opcodes_.at(span.section)[offset / binary::kInstructionBytes]};
  if (const auto after = functions_.upper_bound({span.section, offset});
      after != functions_.begin() && std::prev(after)->first.first == span.section) {
    const auto function = std::prev(after);
    found.function = function->second;
    found.offset -= function->first.second;
  }
  for (const binary::InlineFrame& frame : lines_.inline_stack(span.section, offset)) {
    found.source = frame.source;
    if (!is_system_header(frame.source.file)) break;
  }
  return found;
}

}  // namespace warpglass::profile::probes
