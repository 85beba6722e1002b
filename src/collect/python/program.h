#pragma once

#include <atomic>
#include <mutex>

#include "collect/python/frame_tree.h"
#include "collect/python/interpreter.h"

namespace warpglass::collect::python {

// What is known of the Python program in this process. It is never destroyed.
struct Program {
  struct NamedModule {
    const Address* weak_reference = nullptr;  // the object, which we keep alive
    FrameTree::Symbol symbol = 0;

    // Not if the module is gone, whatever has its address now.
    [[nodiscard]] bool is_of(Address module) const {
      constexpr size_t kReferent = 2;
      return weak_reference[kReferent] == module;
    }
  };

  // Null until the program's side has called set_up().
  static Program* of_process() { return instance.load(std::memory_order_acquire); }
  static void set_up(const InterpreterLayout& layout);

  [[nodiscard]] Interpreter interpreter(Interpreter::Whose whose = Interpreter::Whose::kOwn) const {
    return {layout, whose, module_call};
  }
  // Null if it has no name yet. It needs the mutex.
  [[nodiscard]] const NamedModule* find_module(Address module) const;

  const InterpreterLayout layout;
  Address (*const thread_state)();  // of the calling thread; 0 if it has none
  std::atomic<bool> is_followed = false;
  std::atomic<Address> module_call = 0;
  // The thread that launched last, and when.
  std::atomic<Address> launching_state = 0;
  std::atomic<uint32_t> launching_thread = 0;
  std::atomic<uint64_t> launch_ns = 0;

  std::mutex mutex;  // for the rest; nothing is awaited under it
  FrameTree frames;
  std::unordered_map<Address, NamedModule> modules;
  std::unordered_map<std::string, Address> outermost_modules;        // by name; some are gone
  std::unordered_map<uint64_t, format::python::Source> graph_nodes;  // that exist, by id
  bool is_recorded = false;
  format::python::Batch unwritten;

 private:
  static inline std::atomic<Program*> instance = nullptr;
};

// A function of the Python library that the process has. Throws Error if it lacks it.
void* find_in_python(const char* name);

}  // namespace warpglass::collect::python
