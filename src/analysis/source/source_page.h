#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/stalls.h"
#include "binary/lines/line_table.h"
#include "binary/sass/instruction_kind.h"
#include "profile/profile.h"

// Where in its code a kernel was sampled: by instruction, line, function and file.
namespace warpglass::analysis {

size_t sampled_stall_index(std::string_view reason);

struct SampleSum {
  uint64_t samples = 0;
  std::array<uint64_t, kSampledStalls.size()> stalls{};
  uint64_t instructions = 0;
  std::optional<uint64_t> executed;  // by warps
  std::optional<uint64_t> thread_executed;
  std::optional<uint64_t> live_registers;  // the most at any instruction

  void add(const SampleSum& more);
  [[nodiscard]] uint64_t stall(std::string_view reason) const {
    return stalls[sampled_stall_index(reason)];
  }
};

// A line, and the function, inlined or not, in which it stands.
struct SourcePlace {
  binary::SourceLine source;
  std::string function;
  bool inlined = false;
};

struct SourceInstruction {
  uint32_t function = 0;  // the place of the function that holds it, which has no line
  uint32_t offset = 0;    // in its section, as nvdisasm prints it
  std::optional<std::string> sass;
  binary::InstructionKind kind = binary::InstructionKind::kOther;
  // Places from its own line outwards, but for those in system headers that the user's code calls.
  // Never empty.
  std::vector<uint32_t> stack;
  SampleSum sum;
  // By stall, where it is another: the instruction that is waited for, as an index into the page's.
  std::map<size_t, size_t> causes;
};

struct SourceTotal {
  SourcePlace place;  // of a function: its first line that has code
  SampleSum self;
  uint64_t inclusive_samples = 0;  // with the code that is inlined there
};

struct SourcePage {
  std::string kernel;
  uint64_t launches = 0;
  uint64_t dropped_samples = 0;
  std::string note;  // sentences on what is missing; empty if nothing is
  SampleSum total;
  std::vector<SourcePlace> places;
  std::vector<SourceInstruction> instructions;  // all of each sampled function, in order
  // Each with the most samples first.
  std::vector<SourceTotal> lines, functions, files;

  [[nodiscard]] const SourcePlace& place(const SourceInstruction& instruction) const {
    return places[instruction.stack.front()];
  }
};

struct SourcePages {
  std::vector<SourcePage> pages;  // the most samples first
  // For each file of the pages: what to say about its text, and the text of the hottest lines.
  std::map<std::string, std::string_view> file_notes;
  std::map<std::pair<std::string, uint32_t>, std::string> line_texts;
};

// Runs nvdisasm, if there is one, for code whose SASS text the profile lacks.
SourcePages source_pages(const profile::Profile& profile);

// nullptr if that kernel was not sampled.
const SourcePage* find_page(const SourcePages& pages, std::string_view kernel);

struct HotLine {
  binary::SourceLine source;
  double share = 0;  // of the samples that were asked about
};

// The line with the most samples for a stall reason, or for any if that is empty; or the line whose
// instructions of one kind have the most. A stall on a scoreboard or a barrier counts for the
// instruction that is waited for. Nothing if no such sample has a line.
std::optional<HotLine> hottest_line(const SourcePage& page, std::string_view reason);
std::optional<HotLine> hottest_line(const SourcePage& page, binary::InstructionKind kind);

// Fills the page's total, lines, functions and files from its instructions.
void sum_instructions(SourcePage& page);

}  // namespace warpglass::analysis
