#include "cuda/interposing.h"

#include <dlfcn.h>

#include <set>
#include <string>
#include <vector>

#include "cuda/loaded_objects.h"

namespace warpglass::cuda {
namespace {

bool is_named(const LoadedObject& object, std::string_view library) {
  return object.path().substr(object.path().rfind('/') + 1).starts_with(library);
}

}  // namespace

void* find_symbol(std::string_view library, const char* name) {
  if (void* const global = dlsym(RTLD_DEFAULT, name)) return global;
  std::vector<void*> found;
  visit_loaded_objects([&](const LoadedObject& object) {
    if (void* const own = is_named(object, library) ? object.find(name) : nullptr)
      found.push_back(own);
  });
  return found.size() == 1 ? found[0] : nullptr;
}

// It opens no library, since CUDA may be starting within another's initializer.
void Interposer::run() const {
  bool is_loaded = false;
  visit_loaded_objects(
      [&](const LoadedObject& object) { is_loaded = is_loaded || is_named(object, library); });
  if (!is_loaded) return;
  std::set<std::string, std::less<>> callers;
  std::map<std::string, void*, std::less<>> functions;
  visit_loaded_objects([&](const LoadedObject& object) {
    object.visit_imports([&](const LoadedObject::Import& import) {
      if (import.is_own || !stand_in_for(import.name)) return;
      callers.emplace(object.path());
      functions.try_emplace(import.name);
    });
  });
  // This also waits for those callers that another thread is still loading.
  for (auto& [name, real] : functions) real = find_symbol(library, name.c_str());
  if (callers.empty() || !is_ready()) return;
  visit_loaded_objects([&](const LoadedObject& object) {
    // An executable without PIE gives its own stub as a function's address, and that leads to us.
    if (object.path().empty())
      std::erase_if(functions, [&](const auto& each) { return object.holds(each.second); });
    if (!callers.contains(object.path())) return;
    object.visit_imports([&](const LoadedObject::Import& import) {
      const auto stand_in = import.is_own ? std::nullopt : stand_in_for(import.name);
      const auto function = stand_in ? functions.find(import.name) : functions.end();
      void* const real = function != functions.end() ? function->second : nullptr;
      if (!stand_in || real == nullptr || (!import.is_unbound && *import.slot != real)) return;
      if (void* known = nullptr;
          stand_in->real->compare_exchange_strong(known, real) || known == real)
        object.redirect(import, stand_in->function);
    });
  });
}

}  // namespace warpglass::cuda
