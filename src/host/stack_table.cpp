#include "host/stack_table.h"

namespace warpglass::host {
namespace {

constexpr size_t kMaxRememberedStacks = 500'000;

Frame stored_frame(Frame frame) {
  return frame == kNoFrame ? make_frame(format::host::kUnknownModule, 0) : frame;
}

}  // namespace

StackTable::Key StackTable::place_of(uint32_t pid, const WalkedFrame& frame) {
  return {frame.stack_pointer ^ (uint64_t{pid} << 42), frame.code};
}

void StackTable::forget() {
  first_number_ += callers_.size();
  callers_.clear();
  numbers_.clear();
  outsides_.clear();
  last_whole_.clear();
}

uint32_t StackTable::callee_of(uint32_t caller, Frame frame) {
  const auto [known, is_new] =
      numbers_.try_emplace({caller, frame}, first_number_ + callers_.size());
  if (is_new) {
    callers_.push_back(caller);
    new_stacks_.push_back({caller, {module_of(frame), address_of(frame)}});
    frames_seen_.insert(frame);
  }
  return known->second;
}

void StackTable::note_outside(const Key& place, uint32_t caller) {
  Outside& outside = outsides_.try_emplace(place, Outside{caller}).first->second;
  while (outside.stack != caller) {
    uint32_t& deeper = outside.stack > caller ? outside.stack : caller;
    deeper = callers_[deeper - first_number_];
    outside.is_partial = true;
  }
}

uint32_t StackTable::outside_of(const Key& place) {
  const auto known = outsides_.find(place);
  const Outside outside = known != outsides_.end() ? known->second : Outside{0, true};
  if (outside.is_partial) return callee_of(outside.stack, make_frame(format::host::kCutModule, 0));
  ++completed_;
  return outside.stack;
}

uint32_t StackTable::stack_of(uint32_t pid, std::span<const WalkedFrame> frames, bool whole) {
  if (std::max(numbers_.size(), outsides_.size()) > kMaxRememberedStacks) forget();
  uint32_t stack = whole || frames.empty() ? 0 : outside_of(place_of(pid, frames.back()));
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const WalkedFrame& frame = frames[frames.size() - 1 - depth];
    const Key place = place_of(pid, frame);
    if (whole && depth < last_whole_.size() && last_whole_[depth].first == place) {
      stack = last_whole_[depth].second;
      continue;
    }
    if (whole && depth + 1 < frames.size()) note_outside(place, stack);
    stack = callee_of(stack, stored_frame(frame.code));
    if (!whole) continue;
    last_whole_.resize(depth);
    last_whole_.emplace_back(place, stack);
  }
  return stack;
}

}  // namespace warpglass::host
