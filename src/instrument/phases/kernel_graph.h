#pragma once

#include <optional>

#include "binary/flow/code_map.h"
#include "binary/flow/loops.h"
#include "binary/flow/pipeline_step.h"

namespace warpglass::instrument::phases {

constexpr uint32_t kNoIndex = UINT32_MAX;

// A kernel's own instructions, without traps and the functions that it calls, and the ways between
// them. A step's index is its offset over 16. Refers to its arguments.
struct KernelGraph {
  struct Step {
    const binary::Operation* operation = nullptr;
    binary::Instruction bits;
    binary::PipelineStep part = binary::PipelineStep::kNone;
    bool is_brief = false;  // it takes a few cycles, and starts nothing that takes long
    bool watches_memory = false;
    std::vector<uint32_t> next;
    std::vector<uint32_t> previous;  // only reachable ones
  };

  KernelGraph(uint32_t sm, const binary::CodeSection& kernel, const binary::SectionFlow& flow);

  // Whether threads come to it from the one before, and from no other.
  [[nodiscard]] bool only_follows(uint32_t step) const;

  std::vector<Step> steps;
  binary::GraphWalk walk;
};

// What the instruction does, as the bits of `deed`.
uint32_t deeds_of(const KernelGraph::Step& step);

// The number after the first `mark` in the text, as in "SB2" or ", 0x1".
std::optional<uint32_t> number_after(std::string_view text, std::string_view mark, int base = 10);

}  // namespace warpglass::instrument::phases
