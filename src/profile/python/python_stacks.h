#pragma once

#include "format/python/records.h"
#include "profile/host/contexts.h"
#include "profile/timeline/timeline.h"

namespace warpglass::profile::python {

// Whether the file is of Python itself, of a framework such as PyTorch, or generated. The code of
// models counts as the user's, wherever it is installed.
bool is_framework_file(std::string_view path);

// torch.compile names its files by a hash.
bool is_generated_file(std::string_view path);

// Turns one file's frames into stacks as their author thinks of them: with one frame for each call
// into a framework, and with the lines that compiled code stands for.
class PythonStacks {
 public:
  struct Stack {
    host::ContextId context = host::kThreadStart;
    std::string_view file;  // of the line that the context is on; empty if it is no function
    uint32_t line = 0;
    uint32_t thread = 0;  // at its root; for backward work, that of the forward pass
    timeline::Origin origin;
    bool in_framework = false;
    bool is_generated = false;  // what it launches is a kernel of torch.compile's
  };

  PythonStacks(const format::python::Batch& file, host::Contexts& contexts, timeline::Names& names)
      : file_(file), contexts_(contexts), names_(names) {}

  // Takes in the frames that the file has gained.
  void update();

  const Stack& operator[](format::python::FrameId frame) const { return stacks_[frame]; }

 private:
  using Frame = format::python::Frame;

  void enter(Stack& stack, const host::Function& function);
  void enter_function(Stack& stack, const Frame& frame);
  void enter_operator(Stack& stack, const Frame& frame);
  void enter_compiled(Stack& stack, const format::python::CompiledLine& compiled);
  [[nodiscard]] const format::python::CompiledLine* compiled_at(const Frame& frame) const;

  const format::python::Batch& file_;
  host::Contexts& contexts_;
  timeline::Names& names_;
  std::map<std::pair<std::string, uint32_t>, size_t> compiled_;
  size_t compiled_lines_ = 0;
  std::vector<Stack> stacks_{1};
};

}  // namespace warpglass::profile::python
