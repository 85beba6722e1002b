#pragma once

#include "instrument/inlining/frame_tree.h"
#include "instrument/patching/patcher.h"

namespace warpglass::instrument {

// A guess, made before it runs, at where one function's time goes. Its instructions and blocks are
// counted from its start.
struct CodeModel {
  enum class Probing : uint8_t {
    kOpen,    // a probe may stand before it
    kBarred,  // none may
    kCall,    // its own record tells the frame of all lanes
  };
  struct Step {
    float cycles = 0;
    Probing probing = Probing::kOpen;
    // Where lanes part or wait, they must count to this frame or to one that holds it: in any other
    // they might never come to be.
    FrameId deepest = kAnyFrame;
  };
  struct Block {
    uint32_t begin = 0;
    uint32_t end = 0;
    double runs = 1;  // in one call of the function; 0 if it is never reached
    std::vector<uint32_t> previous;
    std::vector<uint32_t> next;
  };

  std::vector<Step> steps;
  std::vector<Block> blocks;
  double calls = 0;  // real ones, in one call of the function
};

// `needs` are those of the probe that marks a change of frame.
CodeModel model_code(const Patcher& patcher, const binary::CodeSection& section,
                     const FrameTree& tree, const ProbeNeeds& needs, bool calls_tell_frame);

}  // namespace warpglass::instrument
