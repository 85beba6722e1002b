#pragma once

#include "collect/python/program.h"

namespace warpglass::collect::python {

// Turns the stacks of one thread into frames of the tree. A stack differs from the one before only
// near its top, so that is all that is looked up.
class FrameCache {
 public:
  explicit FrameCache(Interpreter::Whose whose) : whose_(whose) {}

  // Reads the stack that add() then takes from. Gives it too.
  const std::vector<RawFrame>& read(const Program& program, Address top);
  // These two need the program's mutex. The second adds the frames in [from, to) below `caller`.
  FrameId root(Program& program, uint32_t thread);
  FrameId add(Program& program, FrameId caller, size_t from, size_t to);

 private:
  struct Known {
    CodePlace place;
    const Program::NamedModule* module = nullptr;
    FrameTree::Symbol path = 0;  // that it had then
    FrameId caller = 0;
    FrameId frame = 0;
  };

  FrameTree::Symbol symbol_of(Program& program, const CodePlace& place) const;

  Interpreter::Whose whose_;
  std::vector<RawFrame> stack_;
  std::vector<Known> known_;  // by depth
  uint32_t thread_ = 0;
  FrameId root_ = 0;
};

}  // namespace warpglass::collect::python
