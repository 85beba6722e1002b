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

FrameTree::Symbol FrameCache::symbol_of(Program& program, const CodePlace& place) const {
  return program.frames.symbol({reinterpret_cast<const char*>(&place), sizeof place}, [&] {
    auto [name, file, line] = program.interpreter(whose_).describe(place);
    return Frame{0, Frame::Kind::kFunction, line != 0 ? name : "", file, line};
  });
}

FrameId FrameCache::add(Program& program, FrameId caller, size_t from, size_t to) {
  for (size_t depth = from; depth < to; ++depth) {
    const auto& [address, place, module] = stack_[depth];
    Known& known = known_[depth];
    if (module != 0) {
      const bool is_same = known.module != nullptr && known.module->is_of(module) &&
                           known.caller == caller && known.module->symbol == known.path;
      if (!is_same) {
        const Program::NamedModule* const named = program.find_module(module);
        const FrameTree::Symbol path = named != nullptr ? named->symbol : 0;
        known = {place, named, path, caller, program.frames.child(caller, path)};
      }
    } else if (known.caller != caller || known.place != place) {
      known = {place, nullptr, 0, caller, program.frames.child(caller, symbol_of(program, place))};
    }
    caller = known.frame;
  }
  return caller;
}

}  // namespace warpglass::collect::python
