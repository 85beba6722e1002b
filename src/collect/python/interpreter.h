#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Reads CPython's stacks from its memory. Its own functions for that need the interpreter's lock,
// which a thread must not wait for inside a CUDA call.
namespace warpglass::collect::python {

using Address = uintptr_t;

// Offsets in bytes, which python/warpglass/_guest/frames.py finds. Its fields are the same.
struct InterpreterLayout {
  int64_t frame_in_thread = 0;
  int64_t frame_in_call = 0;  // in 3.11 and 3.12 the first leads to a C call's record; else -1
  int64_t caller_in_frame = 0;
  int64_t code_in_frame = 0;
  int64_t instruction_in_frame = 0;
  int64_t locals_in_frame = 0;
  int64_t instructions_in_code = 0;  // -1 in 3.10, whose frames count their instructions
  int64_t name_in_code = 0;
  int64_t file_in_code = 0;
  int64_t line_table_in_code = 0;
  int64_t first_line_in_code = 0;
  int64_t version_in_code = 0;  // -1 before 3.12
  int64_t data_in_bytes = 0;
  int64_t data_in_ascii = 0;
  int64_t data_in_unicode = 0;
  int64_t code_type = 0;  // its address
};

struct CodePlace {
  Address code = 0;
  Address name = 0;
  Address file = 0;
  uint64_t stamp = 0;  // tells it from earlier code at the same addresses, as of a notebook's cell
  int64_t offset = 0;  // of the instruction

  bool operator==(const CodePlace&) const = default;
};

struct RawFrame {
  Address address = 0;
  CodePlace place;
  Address module = 0;  // if it is the frame in which an nn.Module is called
};

struct FunctionLine {
  std::string name;
  std::string file;
  uint32_t line = 0;  // 0 for code that has none, or that cannot be read
};

class Interpreter {
 public:
  // A thread's own frames hold still while it runs our code. Those of another thread may be freed
  // at any time, so they are copied by a system call that cannot fault.
  enum class Whose : uint8_t { kOwn, kOthers };
  static constexpr size_t kDeepestStack = 1024;

  // `module_call` is the address of the code of nn.Module's __call__, or 0.
  Interpreter(const InterpreterLayout& layout, Whose whose, Address module_call)
      : layout_(layout), whose_(whose), module_call_(module_call) {}

  // 0 if the thread runs no Python code.
  [[nodiscard]] Address top_frame(Address thread_state) const;
  // Gives the frame's caller, or 0. The place's code is 0 for the interpreter's own frames.
  Address read(Address frame, RawFrame& to) const;
  // The nn.Module in whose call a frame of this thread is, if that is near; else 0.
  [[nodiscard]] Address nearest_module(Address frame) const;
  // The outermost frame comes first.
  void read_stack(Address top, std::vector<RawFrame>& stack) const;
  [[nodiscard]] FunctionLine describe(const CodePlace& place) const;
  // Of a str, as UTF-8.
  [[nodiscard]] std::string text_of(Address text) const;

 private:
  bool copy(Address from, void* to, size_t bytes) const;
  template <typename T>
  T load(Address from) const;
  [[nodiscard]] uint64_t hash_of_contents(Address code, Address file) const;
  [[nodiscard]] uint32_t line_of(const CodePlace& place) const;

  const InterpreterLayout& layout_;
  Whose whose_;
  Address module_call_;
};

}  // namespace warpglass::collect::python
