#pragma once

#include <link.h>

#include <functional>
#include <map>
#include <string_view>

namespace warpglass::cuda {

// The executable or a library of this process, as the loader sees it.
class LoadedObject {
 public:
  // A place where it keeps the address of a function or variable.
  struct Import {
    const char* name;
    void** slot;
    bool is_own;      // it defines the symbol too
    bool is_unbound;  // the loader will look it up at the first call
  };

  explicit LoadedObject(const dl_phdr_info& object);

  // Empty for the executable.
  [[nodiscard]] std::string_view path() const { return path_; }
  // The name by which the loader knows it, wherever its file lies; empty if it has none.
  [[nodiscard]] std::string_view soname() const;

  // Takes the first characters off that name.
  void shorten_soname(size_t characters) const;
  // Makes it call `replacement` in place of a function that it takes from another library. Calls
  // from elsewhere stay as they are.
  void redirect_import(std::string_view name, void* replacement) const;
  void visit_imports(const std::function<void(const Import&)>& visit) const;
  void redirect(const Import& import, void* replacement) const;
  [[nodiscard]] bool holds(const void* address) const;
  // Null unless it exports exactly one function or variable of that name.
  [[nodiscard]] void* find(std::string_view name) const;

 private:
  [[nodiscard]] uintptr_t value_of(Elf64_Sxword tag) const;
  template <typename Entry>
  const Entry* table(Elf64_Sxword tag) const;
  void overwrite(uintptr_t slot, uintptr_t value) const;

  std::string_view path_;
  uintptr_t base_;
  std::map<Elf64_Sxword, const Elf64_Dyn*> dynamic_;
  std::pair<uintptr_t, uintptr_t> extent_{UINTPTR_MAX, 0};
  std::map<uintptr_t, uintptr_t> data_;     // writable segments, from their end to their start
  std::pair<uintptr_t, uintptr_t> sealed_;  // the part that the loader has made read-only
};

// One thread at a time does so. `visit` must not call the loader.
void visit_loaded_objects(std::function<void(const LoadedObject&)> visit);

}  // namespace warpglass::cuda
