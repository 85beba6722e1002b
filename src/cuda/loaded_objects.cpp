#include "cuda/loaded_objects.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <tuple>

namespace warpglass::cuda {
namespace {

uintptr_t page_of(uintptr_t address) { return address / getpagesize() * getpagesize(); }

}  // namespace

LoadedObject::LoadedObject(const dl_phdr_info& object)
    : path_(object.dlpi_name), base_(object.dlpi_addr) {
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const uintptr_t start = base_ + segment.p_vaddr;
    if (segment.p_type == PT_LOAD)
      extent_ = {std::min(extent_.first, start), std::max(extent_.second, start + segment.p_memsz)};
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
      data_.emplace(start + segment.p_memsz, start);
    }
    if (segment.p_type == PT_GNU_RELRO)
      sealed_ = {page_of(start), page_of(start + segment.p_memsz)};
    if (segment.p_type != PT_DYNAMIC) continue;
    for (auto* entry = reinterpret_cast<const Elf64_Dyn*>(start); entry->d_tag != DT_NULL;
         ++entry) {
      dynamic_[entry->d_tag] = entry;
    }
  }
}

uintptr_t LoadedObject::value_of(Elf64_Sxword tag) const {
  return dynamic_.contains(tag) ? dynamic_.at(tag)->d_un.d_val : 0;
}

// Some loaders add the base to these addresses, and some do not.
template <typename Entry>
const Entry* LoadedObject::table(Elf64_Sxword tag) const {
  const uintptr_t address = value_of(tag);
  return reinterpret_cast<const Entry*>(address < base_ ? base_ + address : address);
}

void LoadedObject::overwrite(uintptr_t slot, uintptr_t value) const {
  const auto segment = data_.upper_bound(slot);
  if (segment == data_.end() || slot < segment->second) return;
  void* page = reinterpret_cast<void*>(page_of(slot));
  const bool is_sealed = slot >= sealed_.first && slot < sealed_.second;
  if (is_sealed && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) return;
  *reinterpret_cast<uintptr_t*>(slot) = value;
  if (is_sealed) mprotect(page, getpagesize(), PROT_READ);
}

std::string_view LoadedObject::soname() const {
  return dynamic_.contains(DT_SONAME) ? table<char>(DT_STRTAB) + value_of(DT_SONAME) : "";
}

void LoadedObject::shorten_soname(size_t characters) const {
  overwrite(reinterpret_cast<uintptr_t>(&dynamic_.at(DT_SONAME)->d_un),
            value_of(DT_SONAME) + characters);
}

bool LoadedObject::holds(const void* address) const {
  const auto at = reinterpret_cast<uintptr_t>(address);
  return at >= extent_.first && at < extent_.second;
}

// dlsym would need a handle, and to get one runs the initializers that are still to come.
void* LoadedObject::find(std::string_view name) const {
  if (!dynamic_.contains(DT_GNU_HASH)) return nullptr;
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
  const auto* const header = table<uint32_t>(DT_GNU_HASH);
  const auto [bucket_count, first_symbol, filter_words] = std::tie(header[0], header[1], header[2]);
  const uint32_t* const buckets = header + 4 + size_t{2} * filter_words;
  const uint32_t* const chains = buckets + bucket_count;
  void* found = nullptr;
  for (uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : 0; index != 0; ++index) {
    const Elf64_Sym& symbol = table<Elf64_Sym>(DT_SYMTAB)[index];
    if (symbol.st_shndx != SHN_UNDEF && name == table<char>(DT_STRTAB) + symbol.st_name) {
      if (found != nullptr || ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) return nullptr;
      found = reinterpret_cast<void*>(base_ + symbol.st_value);
    }
    if ((chains[index - first_symbol] & 1) != 0) break;
  }
  return found;
}

void LoadedObject::visit_imports(const std::function<void(const Import&)>& visit) const {
  for (const auto& [list, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    for (const Elf64_Rela& entry :
         std::span(table<Elf64_Rela>(list), value_of(size) / sizeof(Elf64_Rela))) {
      if (ELF64_R_SYM(entry.r_info) == 0 || entry.r_addend != 0) continue;
      const Elf64_Sym& symbol = table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(entry.r_info)];
      auto** const slot = reinterpret_cast<void**>(base_ + entry.r_offset);
      visit({table<char>(DT_STRTAB) + symbol.st_name, slot, symbol.st_shndx != SHN_UNDEF,
             list == DT_JMPREL && holds(*slot)});
    }
  }
}

void LoadedObject::redirect(const Import& import, void* replacement) const {
  overwrite(reinterpret_cast<uintptr_t>(import.slot), reinterpret_cast<uintptr_t>(replacement));
}

void LoadedObject::redirect_import(std::string_view name, void* replacement) const {
  visit_imports([&](const Import& import) {
    if (name == import.name) redirect(import, replacement);
  });
}

void visit_loaded_objects(std::function<void(const LoadedObject&)> visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* found, size_t /*size*/, void* data) {
        (*static_cast<decltype(visit)*>(data))(LoadedObject(*found));
        return 0;
      },
      &visit);
}

}  // namespace warpglass::cuda
