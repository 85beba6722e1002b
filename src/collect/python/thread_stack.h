#pragma once

#include "collect/python/frame_cache.h"

namespace warpglass::collect::python {

// One thread's open operators, between its Python frames. Most operators launch nothing, so a stack
// is only read and looked up when something asks for it.
class ThreadStack {
 public:
  struct Operator {
    const void* token = nullptr;  // by which it is closed
    Frame::Kind kind = Frame::Kind::kOperator;
    std::string key;  // its name, a newline and its inputs
    Address python_frame = 0;
    FrameId frame = 0;               // 0 until it is needed
    uint64_t first_sequence = 0;     // of the autograd nodes that it may make
    bool is_traced = false;          // its tensors have no data, as while torch.compile works
    std::array<bool, 2> has_made{};  // by Work
  };
  enum class Work : uint8_t { kLaunch, kGraphNode };

  // The program must have been set up.
  static ThreadStack& of_thread();

  // The caller fills in its key. It may take the interpreter's lock.
  Operator& open(const void* token, Frame::Kind kind);
  // Opens a node of autograd below the frame of its forward pass. Without one, `follows_last` puts
  // it beside the node before it.
  void open_backward(const void* token, std::string_view name, FrameId forward, bool follows_last);
  // Whether one is open, and no Python code runs inside it.
  [[nodiscard]] bool is_within_operator() const;
  // Null unless that is the innermost one.
  Operator* innermost(const void* token);
  void close(const void* token);

  // 0 if the thread is in no operator and runs no Python code.
  FrameId frame();
  // The same for new work.
  format::python::Source source_of(uint64_t id, Work work);

 private:
  [[nodiscard]] Address top_frame() const;
  void name_new_modules(Address top);

  Program& program_ = *Program::of_process();
  FrameCache cache_{Interpreter::Whose::kOwn};
  std::vector<Operator> open_;  // those above depth_ only keep their memory
  size_t depth_ = 0;
  FrameId last_forward_ = 0;
};

}  // namespace warpglass::collect::python
