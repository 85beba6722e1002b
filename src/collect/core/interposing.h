#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string_view>

namespace warpglass::collect {

struct StandIn {
  void* function;
  std::atomic<void*>* real;  // it is set before the first call
};

// Has the code that is loaded now call stand-ins for some functions of a library. Nothing is
// preloaded, so a program without that library is left as it is.
struct Interposer {
  std::string_view library;  // the start of its file's name
  std::function<std::optional<StandIn>(const char* function)> stand_in_for;
  // It is asked about each program or library that calls one, by its handle of dlopen.
  std::function<bool(void* caller)> accepts = [](void*) { return true; };

  // It takes the loader's lock. To run it again covers what has been loaded since.
  void run() const;
};

// The function that the loader gives to this caller.
void* resolve_for(void* caller, const char* function);

}  // namespace warpglass::collect
