#pragma once

#include <map>

#include "binary/flow/code_map.h"
#include "binary/lines/line_table.h"

namespace warpglass::instrument {

using FrameId = uint32_t;
constexpr FrameId kOwnCode = 0;  // the root: what the real function does itself
constexpr FrameId kAnyFrame = UINT32_MAX;

// The functions that were inlined into one real function, each once for each line that calls it.
struct FrameTree {
  struct Frame {
    FrameId parent = kOwnCode;  // less than its own number
    uint32_t depth = 0;
    uint32_t offset = 0;        // of its first instruction
    uint32_t instructions = 0;  // with its children's
    std::string symbol;
    binary::SourceLine first_line;
    binary::SourceLine call;
  };

  uint32_t function = 0;
  uint32_t begin = 0;  // offsets in the section
  uint32_t end = 0;
  std::vector<Frame> frames{1};
  std::vector<FrameId> innermost;  // for each instruction; kAnyFrame if its line is not known

  [[nodiscard]] FrameId common_ancestor(FrameId a, FrameId b) const;
};

// One for each function of the sections that holds inlined code, by section.
std::map<uint32_t, std::vector<FrameTree>> read_frame_trees(ByteView cubin,
                                                            const binary::CodeMap& map,
                                                            const std::vector<uint32_t>& sections);

}  // namespace warpglass::instrument
