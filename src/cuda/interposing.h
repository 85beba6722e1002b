#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string_view>

namespace warpglass::cuda {

struct StandIn {
  void* function;
  std::atomic<void*>* real;  // it is set before the first call
};

// Has the code that is loaded now call stand-ins for some functions of a library. Nothing is
// preloaded, so a program without that library is left as it is.
struct Interposer {
  std::string_view library;  // the start of its file's name
  std::function<std::optional<StandIn>(const char* function)> stand_in_for;
  // It is asked if any code calls one, before anything is changed.
  std::function<bool()> is_ready = [] { return true; };

  // It takes the loader's lock. To run it again covers what has been loaded since.
  void run() const;
};

// The global symbol, or else that of the one such library that has it; otherwise null.
void* find_symbol(std::string_view library, const char* name);

}  // namespace warpglass::cuda
