#include "profile/python/python_stacks.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpglass::profile::python {
namespace {

using Kind = format::python::Frame::Kind;
using Role = host::Function::Role;

constexpr size_t kDeepestCompiledStack = 256;

bool has_part(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// What only passes a call on: a stack reads better without it.
bool is_plumbing(std::string_view path) {
  return path.ends_with("/torch/nn/modules/module.py") || has_part(path, "/warpglass/_guest/") ||
         has_part(path, "/lib/warpglass/python/") || path.starts_with('<') ||
         path.ends_with("/torch/utils/_contextlib.py") || is_generated_file(path);
}

}  // namespace

bool is_generated_file(std::string_view path) {
  constexpr size_t kHashedName = 55;
  const std::string_view name = base_name(path);
  return name.size() == kHashedName && name.starts_with('c') && !has_part(name, "_");
}

bool is_framework_file(std::string_view path) {
  // The others stand for code that a user typed or passed to the interpreter.
  if (path.starts_with('<'))
    return !path.starts_with("<ipython-") && !path.starts_with("<python-input") &&
           path != "<stdin>";
  const size_t packages = path.rfind("-packages/");
  if (packages == path.npos) return has_part(path, "/lib/python3.") || is_plumbing(path);
  std::string_view package = path.substr(path.find('/', packages) + 1);
  package = package.substr(0, package.find('/'));
  constexpr auto kFrameworks = std::to_array<std::string_view>(
      {"torch",         "functorch", "triton",     "jax",       "jaxlib",  "cupy",   "cupyx",
       "cupy_backends", "numba",     "numba_cuda", "numpy",     "cuda",    "einops", "warpglass",
       "IPython",       "ipykernel", "tornado",    "traitlets", "_pytest", "pluggy"});
  return std::ranges::find(kFrameworks, package) != kFrameworks.end();
}

void PythonStacks::update() {
  for (; compiled_lines_ < file_.compiled.size(); ++compiled_lines_) {
    const auto& compiled = file_.compiled[compiled_lines_];
    compiled_[{compiled.file, compiled.line}] = compiled_lines_;
  }
  for (const Frame& frame : std::span(file_.frames).subspan(stacks_.size() - 1)) {
    Stack stack = stacks_[frame.caller];
    stack.origin.is_python = true;
    if (frame.kind == Kind::kThread) {
      stack.thread = frame.number;
    } else if (frame.kind == Kind::kModule) {
      enter(stack, {frame.name, frame.detail, Role::kModule});
      stack.origin.module = names_.add(frame.name);
      stack.origin.module_class = names_.add(frame.detail);
    } else if (frame.kind == Kind::kTrial) {
      enter(stack, {"[autotuning]", "", Role::kPython});
      stack.origin.is_trial = stack.in_framework = true;
    } else if (frame.kind != Kind::kFunction) {
      enter_operator(stack, frame);
    } else if (const auto* const compiled = compiled_at(frame)) {
      enter_compiled(stack, *compiled);
    } else {
      enter_function(stack, frame);
    }
    stacks_.push_back(stack);
  }
}

const format::python::CompiledLine* PythonStacks::compiled_at(const Frame& frame) const {
  if (compiled_.empty()) return nullptr;
  const auto after = compiled_.upper_bound({frame.detail, frame.number});
  return after != compiled_.begin() && std::prev(after)->first.first == frame.detail
             ? &file_.compiled[std::prev(after)->second]
             : nullptr;
}

void PythonStacks::enter(Stack& stack, const host::Function& function) {
  stack.context =
      contexts_.add({stack.context, contexts_.function(function), stack.file, stack.line});
  stack.file = {};
  stack.line = 0;
  stack.in_framework = false;
}

void PythonStacks::enter_function(Stack& stack, const Frame& frame) {
  const std::string& path = frame.detail;
  timeline::Origin& origin = stack.origin;
  origin.in_loader |= has_part(path, "/torch/utils/data/");
  origin.in_optimizer |= has_part(path, "/torch/optim/");
  if (is_generated_file(path)) origin.is_compiled = stack.is_generated = true, origin.inputs = 0;
  // A script that comes with `python -c` has the name that generated functions have.
  const bool is_users =
      !is_framework_file(path) || (path == "<string>" && frame.name == "<module>");
  if (!is_users && (stack.in_framework || is_plumbing(path))) return;
  enter(stack, {frame.name, std::string(base_name(path)), Role::kPython});
  stack.in_framework = !is_users;
  if (!is_users) return;
  origin.in_optimizer = false;  // as in the closure that is given to its step
  stack.file = contexts_.file(path);
  stack.line = frame.number;
  origin.line = {names_.add(path), frame.number, names_.add(frame.name)};
  if (origin.module == 0) origin.entry = origin.line;
}

void PythonStacks::enter_operator(Stack& stack, const Frame& frame) {
  enter(stack, {frame.name, "", Role::kOperator, frame.detail});
  timeline::Origin& origin = stack.origin;
  origin.op = names_.add(frame.name);
  origin.inputs = names_.add(frame.detail);
  origin.fused = 0;
  origin.is_backward |= frame.kind == Kind::kBackward;
  stack.is_generated = false;
  stack.in_framework = true;
  if (!frame.name.starts_with("aten::_scaled_dot_product_")) return;
  origin.attention = origin.op;
  origin.attention_inputs = origin.inputs;
}

void PythonStacks::enter_compiled(Stack& stack, const format::python::CompiledLine& compiled) {
  std::vector<const Frame*> frames;
  for (auto id = compiled.frame; id != 0 && frames.size() < kDeepestCompiledStack;
       id = frames.back()->caller)
    frames.push_back(&file_.frames[id - 1]);
  const timeline::CodeLine entry = stack.origin.entry;
  for (size_t at = frames.size(); at-- > 0;) enter_function(stack, *frames[at]);
  if (entry.line != 0) stack.origin.entry = entry;
  stack.origin.is_compiled = stack.is_generated = stack.in_framework = true;
  stack.origin.inputs = names_.add(compiled.inputs);
  stack.origin.fused = names_.add(compiled.fused);
}

}  // namespace warpglass::profile::python
