#pragma once

#include <dlfcn.h>

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace warpglass::cuda {

// A library's functions, all looked up at once. dlsym waits for the loader's lock, and a thread
// that holds that lock may be calling CUDA from a constructor, and so waiting for the collector.
class LibraryFunctions {
 public:
  // The names must outlive it.
  LibraryFunctions(void* library, std::span<const std::string_view> names) {
    for (const std::string_view name : names)
      addresses_[name] = dlsym(library, std::string(name).c_str());
  }

  // Null if the library lacks it.
  template <typename Function>
  Function* find(std::string_view name) const {
    return reinterpret_cast<Function*>(addresses_.at(name));
  }

 private:
  std::map<std::string_view, void*> addresses_;
};

}  // namespace warpglass::cuda
