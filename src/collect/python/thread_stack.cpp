#include "collect/python/thread_stack.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "collect/core/clock.h"
#include "collect/core/guest.h"
#include "collect/python/module_names.h"

namespace warpglass::collect::python {
namespace {

thread_local ThreadStack* stack_of_thread = nullptr;

// The stack that called backward(), for nodes whose forward pass was not seen.
std::atomic<FrameId> latest_python_stack = 0;

}  // namespace

ThreadStack& ThreadStack::of_thread() {
  if (stack_of_thread != nullptr) return *stack_of_thread;
  // Unlike a thread_local object, a key serves while other such objects free their tensors.
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void*) { delete std::exchange(stack_of_thread, nullptr); });
    return made;
  }();
  pthread_setspecific(key, stack_of_thread = new ThreadStack);
  return *stack_of_thread;
}

// Naming a module names all below it, so the nearest tells whether there is anything to do.
void ThreadStack::name_new_modules(Address top) {
  const Address nearest = program_.interpreter().nearest_module(top);
  if (nearest == 0) return;
  {
    const std::lock_guard lock(program_.mutex);
    if (program_.find_module(nearest) != nullptr) return;
  }
  name_modules(program_, cache_.read(program_, top));
}

ThreadStack::Operator& ThreadStack::open(const void* token, Frame::Kind kind) {
  const Address top = top_frame();
  if (depth_ == 0 || open_[depth_ - 1].python_frame != top) name_new_modules(top);
  if (depth_ == open_.size()) open_.emplace_back();
  Operator& opened = open_[depth_++];
  opened.key.clear();
  opened = {token, kind, std::move(opened.key), top};
  return opened;
}

void ThreadStack::open_backward(const void* token, std::string_view name, FrameId forward,
                                bool follows_last) {
  if (forward == 0)
    forward = follows_last && last_forward_ != 0 ? last_forward_ : latest_python_stack.load();
  last_forward_ = forward;
  Operator& opened = open(token, Frame::Kind::kBackward);
  opened.key.append("backward\n").append(name);
  const std::lock_guard lock(program_.mutex);
  if (forward == 0) forward = cache_.root(program_, this_thread_id());
  opened.frame = program_.frames.child(forward, program_.frames.symbol(opened.key, [&] {
    return Frame{0, Frame::Kind::kBackward, std::string(name)};
  }));
  // The engine adds up the node's results after it has returned.
  if (depth_ > 1 && open_[depth_ - 2].key.starts_with("autograd::engine::evaluate_function"))
    open_[depth_ - 2].frame = opened.frame;
}

bool ThreadStack::is_within_operator() const {
  return depth_ != 0 && open_[depth_ - 1].python_frame == top_frame();
}

// A thread that has no state gets one for each time that it runs Python code.
Address ThreadStack::top_frame() const {
  return program_.interpreter().top_frame(program_.thread_state());
}

ThreadStack::Operator* ThreadStack::innermost(const void* token) {
  return depth_ != 0 && open_[depth_ - 1].token == token ? &open_[depth_ - 1] : nullptr;
}

void ThreadStack::close(const void* token) {
  for (size_t depth = depth_; depth > 0; --depth) {
    if (open_[depth - 1].token != token) continue;
    depth_ = depth - 1;
    return;
  }
}

FrameId ThreadStack::frame() {
  const Address top = top_frame();
  size_t next = depth_;
  while (next > 0 && open_[next - 1].frame == 0) --next;
  const Address known_top = next == 0 ? 0 : open_[next - 1].python_frame;
  if (next == depth_ && top == known_top) return next == 0 ? 0 : open_[next - 1].frame;

  // Most operators are called by another, with no Python code between them.
  const std::vector<RawFrame>& stack = cache_.read(program_, top == known_top ? 0 : top);
  size_t done = 0;
  const auto depth_of = [&](const Operator& each) -> size_t {
    const auto found = std::ranges::find(stack.begin() + static_cast<ptrdiff_t>(done), stack.end(),
                                         each.python_frame, &RawFrame::address);
    return found == stack.end() ? done : found - stack.begin() + 1;
  };
  const std::lock_guard lock(program_.mutex);
  FrameId frame = next == 0 ? cache_.root(program_, this_thread_id()) : open_[next - 1].frame;
  if (next != 0) done = depth_of(open_[next - 1]);
  for (; next < depth_; ++next) {
    Operator& each = open_[next];
    const size_t depth = depth_of(each);
    frame = cache_.add(program_, frame, std::exchange(done, depth), depth);
    if (next == 0 && depth != 0) latest_python_stack = frame;
    frame = each.frame = program_.frames.child(frame, program_.frames.symbol(each.key, [&] {
      const size_t end = each.key.rfind('\n');
      return Frame{0, each.kind, each.key.substr(0, end), each.key.substr(end + 1)};
    }));
  }
  return cache_.add(program_, frame, done, stack.size());
}

format::python::Source ThreadStack::source_of(uint64_t id, Work work) {
  const Address state = program_.thread_state();
  program_.launch_ns.store(now_ns(), std::memory_order_relaxed);
  const bool is_for_autograd = depth_ != 0 && open_[0].python_frame == 0;
  if (state != 0 && !is_for_autograd && program_.launching_state != state) {
    program_.launching_thread = this_thread_id();
    program_.launching_state = state;
  }
  return {
      id, frame(),
      depth_ != 0 && std::exchange(open_[depth_ - 1].has_made[static_cast<size_t>(work)], true)};
}

}  // namespace warpglass::collect::python
