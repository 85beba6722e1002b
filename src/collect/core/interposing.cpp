#include "collect/core/interposing.h"

#include <dlfcn.h>

#include <memory>
#include <vector>

#include "collect/core/guest.h"
#include "cuda/loaded_objects.h"

namespace warpglass::collect {
namespace {

using cuda::LoadedObject;

std::optional<LoadedObject> object_at(std::string_view path) {
  std::optional<LoadedObject> found;
  cuda::visit_loaded_objects([&](const LoadedObject& object) {
    if (!found && object.path() == path) found = object;
  });
  return found;
}

void interpose_in(const std::string& path, const Interposer& interposer) {
  // This waits for a library that another thread is loading, and keeps it from being unloaded.
  const std::unique_ptr<void, int (*)(void*)> caller(
      dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
  if (caller == nullptr || !interposer.accepts(caller.get())) return;
  const std::optional<LoadedObject> object = object_at(path);
  const std::optional<LoadedObject> executable = object_at("");
  if (!object || !executable) return;
  object->visit_imports([&](const LoadedObject::Import& import) {
    const auto stand_in = import.is_own ? std::nullopt : interposer.stand_in_for(import.name);
    if (!stand_in) return;
    void* const real = resolve_for(caller.get(), import.name);
    // An executable without PIE gives its own stub as a function's address, and that leads to us.
    if (real == nullptr || executable->holds(real)) return;
    if (!import.is_unbound && *import.slot != real) return;
    if (void* known = nullptr;
        stand_in->real->compare_exchange_strong(known, real) || known == real)
      object->redirect(import, stand_in->function);
  });
}

}  // namespace

void* resolve_for(void* caller, const char* function) {
  void* const global = dlsym(RTLD_DEFAULT, function);
  return global != nullptr ? global : dlsym(caller, function);
}

void Interposer::run() const {
  bool is_loaded = false;
  cuda::visit_loaded_objects([&](const LoadedObject& object) {
    is_loaded =
        is_loaded || object.path().substr(object.path().rfind('/') + 1).starts_with(library);
  });
  if (!is_loaded) return;
  std::vector<std::string> callers;
  cuda::visit_loaded_objects([&](const LoadedObject& object) {
    bool calls = false;
    object.visit_imports([&](const LoadedObject::Import& import) {
      calls = calls || (!import.is_own && stand_in_for(import.name));
    });
    if (calls) callers.emplace_back(object.path());
  });
  for (const std::string& path : callers) attempt([&] { interpose_in(path, *this); });
}

}  // namespace warpglass::collect
