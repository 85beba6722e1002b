#include "binary/elf/device_code.h"

#include <gelf.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/error.h"
#include "binary/elf/cubin.h"
#include "binary/elf/fatbin.h"

namespace warpglass::binary {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;
using Form = DeviceCode::Form;

constexpr uint16_t kGpuMachine = 190;

ByteView raw_bytes(Elf* elf) {
  size_t size = 0;
  const char* const start = elf_rawfile(elf, &size);
  if (start == nullptr && size != 0) fail("it cannot be read ({})", elf_errmsg(-1));
  return {reinterpret_cast<const uint8_t*>(start), size};
}

// The architecture that a PTX file names near its start; 0 for any other file.
uint32_t ptx_target(ByteView bytes) {
  constexpr std::string_view kDirective = "\n.target sm_";
  const std::string_view start = as_text(bytes).substr(0, 4096);
  const size_t at = start.find(kDirective);
  if (at == std::string_view::npos || start.find('\0') < at) return 0;
  uint32_t sm = 0;
  std::from_chars(start.data() + at + kDirective.size(), start.data() + start.size(), sm);
  return sm;
}

class CodeFinder {
 public:
  explicit CodeFinder(const std::function<void(const DeviceCode&)>& visit) : visit_(visit) {}

  std::vector<std::string> read(int descriptor) {
    elf_version(EV_CURRENT);
    const ElfHandle file(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), &elf_end);
    if (!file) fail("it is damaged ({})", elf_errmsg(-1));
    if (elf_kind(file.get()) == ELF_K_AR) {
      read_archive(descriptor, file.get());
    } else if (!read_one(file.get())) {
      if (as_text(raw_bytes(file.get())).starts_with("!<thin>")) {
        fail("it is a thin archive, which holds no code.\n  Inspect its object files.");
      }
      fail("it is no executable, library, object file, archive, fatbin, cubin or PTX file");
    }
    return std::move(problems_);
  }

 private:
  template <typename Step>
  void attempt(const std::string& part, Step step) {
    try {
      step();
    } catch (const Error& error) {
      const std::string in_member = member_.empty() ? "" : member_ + ": ";
      problems_.push_back(in_member + part + error.what());
    }
  }

  void read_archive(int descriptor, Elf* archive) {
    uint64_t end = 0;
    for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
      const ElfHandle member(elf_begin(descriptor, next, archive), &elf_end);
      const Elf_Arhdr* const header = member ? elf_getarhdr(member.get()) : nullptr;
      if (header == nullptr || header->ar_size < 0) break;
      member_ = header->ar_name;
      end = elf_getbase(member.get()) + header->ar_size;
      attempt("", [&] { read_one(member.get()); });
      next = elf_next(member.get());
    }
    constexpr uint64_t kMagicBytes = 8;
    if (round_up(std::max(end, kMagicBytes), 2) < raw_bytes(archive).size()) {
      problems_.push_back(fmt::format("the archive is damaged after byte {}", end));
    }
  }

  // False if this is no file that can hold GPU code.
  bool read_one(Elf* elf) {
    const ByteView bytes = raw_bytes(elf);
    const auto whole = [bytes] {
      if (bytes.size() > kMaxImageBytes) fail("it has more than {} bytes", kMaxImageBytes);
      return Bytes(bytes.begin(), bytes.end());
    };
    if (is_fatbin(bytes)) {
      read_fatbins(bytes);
    } else if (is_elf(bytes) && load<Elf64_Ehdr>(bytes, 0).e_machine == kGpuMachine) {
      visit_({.sm = cubin_architecture(bytes), .member = member_, .contents = whole});
    } else if (is_elf(bytes)) {
      read_host_code(elf, bytes);
    } else if (const uint32_t sm = ptx_target(bytes)) {
      visit_({Form::kPtx, sm, false, false, member_, whole});
    } else {
      return false;
    }
    return true;
  }

  void read_host_code(Elf* elf, ByteView bytes) {
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0 || elf_nextscn(elf, nullptr) == nullptr) {
      fail("it is cut off or damaged, or its table of sections was removed");
    }
    std::vector<ByteView> linked;
    std::vector<ByteView> relocatable;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
      GElf_Shdr header{};
      const char* const name = gelf_getshdr(section, &header) != nullptr
                                   ? elf_strptr(elf, names, header.sh_name)
                                   : nullptr;
      if (name == nullptr) fail("it is damaged (a section has no name)");
      const bool is_linked = std::string_view(name) == ".nv_fatbin";
      if (header.sh_type == SHT_NOBITS) continue;  // as in a file of debugging information
      if (!is_linked && std::string_view(name) != "__nv_relfatbin") continue;
      (is_linked ? linked : relocatable).push_back(slice(bytes, header.sh_offset, header.sh_size));
    }
    // A program keeps the relocatable code from which its own was linked; that never runs.
    for (const ByteView section : linked.empty() ? relocatable : linked) read_fatbins(section);
  }

  void read_fatbins(ByteView rest) {
    while (true) {
      while (!rest.empty() && rest[0] == 0) rest = rest.subspan(1);
      if (rest.empty()) return;
      if (!is_fatbin(rest)) fail("it is damaged (something else stands among its fatbins)");
      const std::vector<FatbinEntry> entries = read_fatbin(rest);
      const bool has_cubin = std::ranges::any_of(entries, &FatbinEntry::is_cubin);
      for (const FatbinEntry& entry : entries) {
        const Form form = entry.is_cubin() ? Form::kCubin
                          : entry.is_ptx() ? Form::kPtx
                                           : Form::kOther;
        const DeviceCode code{form,      entry.sm(), entry.is_specific(),
                              has_cubin, member_,    [&entry] { return entry.contents(); }};
        attempt(fmt::format("the code for {}: ", code.architecture_name()), [&] { visit_(code); });
      }
      rest = rest.subspan(std::max<size_t>(fatbin_size(rest.data()), 1));
    }
  }

  const std::function<void(const DeviceCode&)>& visit_;
  std::string member_;
  std::vector<std::string> problems_;
};

}  // namespace

std::string DeviceCode::architecture_name() const {
  return fmt::format("{}_{}{}", form == Form::kCubin ? "sm" : "compute", sm, specific ? "a" : "");
}

std::vector<std::string> visit_device_code(const std::filesystem::path& path,
                                           const std::function<void(const DeviceCode&)>& visit) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw Error(error.message());
  if (!std::filesystem::is_regular_file(status)) fail("it is not a regular file");
  if (std::filesystem::file_size(path, error) == 0) fail("it is empty");
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "rbe"), &fclose);
  if (!file) throw Error(system_error_text());
  return CodeFinder(visit).read(fileno(file.get()));
}

std::vector<std::string> ptx_kernels(ByteView ptx) {
  constexpr std::string_view kDirective = ".entry ";
  std::vector<std::string> symbols;
  for (std::string_view rest = as_text(ptx); !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    line = line.substr(0, line.find("//"));
    const size_t at = line.find(kDirective);
    if (at == std::string_view::npos || line.find(".extern") < at) continue;
    line.remove_prefix(at + kDirective.size());
    const std::string_view symbol = line.substr(0, line.find_first_of("( \t\r"));
    if (!symbol.empty()) symbols.emplace_back(symbol);
  }
  // A kernel may be declared before it is defined.
  std::ranges::sort(symbols);
  symbols.erase(std::unique(symbols.begin(), symbols.end()), symbols.end());
  return symbols;
}

}  // namespace warpglass::binary
