#include "collect/python/frame_cache.h"

#include <utility>

namespace warpglass::collect::python {

const std::vector<RawFrame>& FrameCache::read(const Program& program, Address top) {
  program.interpreter(whose_).read_stack(top, stack_);
  if (known_.size() < stack_.size()) known_.resize(stack_.size());
  return stack_;
}

FrameId FrameCache::root(Program& program, uint32_t thread) {
  if (std::exchange(thread_, thread) != thread) {
    root_ = program.frames.child(
        0, program.frames.symbol({0, Frame::Kind::kThread, "thread", "", thread}));
  }
  return root_;
}

FrameId FrameCache::add(Program& program, FrameId caller, size_t from, size_t to) {
  for (size_t depth = from; depth < to; ++depth) {
    const auto& [address, place, module] = stack_[depth];
    Known& known = known_[depth];
    if (module != 0) {
      caller = program.frames.child(caller, program.symbol_of_module(module));
      continue;
    }
    if (known.caller != caller || known.place != place) {
      const std::string_view key(reinterpret_cast<const char*>(&place), sizeof place);
      const FrameTree::Symbol symbol = program.frames.symbol(key, [&] {
        auto [name, file, line] = program.interpreter(whose_).describe(stack_[depth].place);
        return Frame{0, Frame::Kind::kFunction, line != 0 ? name : "", file, line};
      });
      known = {place, caller, program.frames.child(caller, symbol)};
    }
    caller = known.frame;
  }
  return caller;
}

}  // namespace warpglass::collect::python
