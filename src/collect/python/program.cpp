#include "collect/python/program.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/error.h"

namespace warpglass::collect::python {

void* find_in_python(const char* name) {
  void* const function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) fail("this Python does not export {}", name);
  return function;
}

void Program::set_up(const InterpreterLayout& layout) {
  if (of_process() != nullptr) return;
  instance = new Program{
      layout, reinterpret_cast<Address (*)()>(find_in_python("PyGILState_GetThisThreadState"))};
  // A loader's workers are forked, and run operators.
  pthread_atfork([] { of_process()->mutex.lock(); }, [] { of_process()->mutex.unlock(); },
                 [] {
                   of_process()->is_recorded = false;
                   of_process()->mutex.unlock();
                 });
}

const Program::NamedModule* Program::find_module(Address module) const {
  const auto found = modules.find(module);
  return found != modules.end() && found->second.is_of(module) ? &found->second : nullptr;
}

}  // namespace warpglass::collect::python
