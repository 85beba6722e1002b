#include "collect/directives/regions.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "base/descriptor.h"
#include "binary/lines/host_lines.h"
#include "collect/core/nvtx_log.h"

namespace warpglass::collect::directives {
namespace {

binary::HostLines read_lines(const std::string& path) {
  const Descriptor file(open(path.empty() ? "/proc/self/exe" : path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = lseek(file.get(), 0, SEEK_END);
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return binary::HostLines({});
  const std::shared_ptr<void> mapping(start, [size](void* at) { munmap(at, size); });
  return binary::HostLines({static_cast<const uint8_t*>(start), static_cast<size_t>(size)});
}

std::string find_place(const void* return_address) {
  static std::mutex mutex;
  static auto& lines_by_path = *new std::map<std::string, binary::HostLines>;
  Dl_info symbol{};
  link_map* object = nullptr;
  if (dladdr1(return_address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return "";
  const uint64_t address = reinterpret_cast<uintptr_t>(return_address) - 1 - object->l_addr;
  const std::lock_guard lock(mutex);
  auto lines = lines_by_path.find(object->l_name);
  if (lines == lines_by_path.end())
    lines = lines_by_path.emplace(object->l_name, read_lines(object->l_name)).first;
  const binary::SourceLine line = lines->second.line_at(address);
  const std::string file =
      std::filesystem::path(line.line != 0 ? line.file : symbol.dli_fname).filename();
  return line.line != 0 ? fmt::format("{}:{}", file, line.line)
                        : fmt::format("{}+{:#x}", file, address);
}

}  // namespace

std::string place_of_call(const void* return_address) {
  static std::mutex mutex;
  static auto& places = *new std::unordered_map<const void*, std::string>;
  return with_nvtx_log([&](NvtxLog& /*unused*/) {
    {
      const std::lock_guard lock(mutex);
      if (const auto known = places.find(return_address); known != places.end())
        return known->second;
    }
    const int program_errno = errno;
    std::string place = find_place(return_address);
    errno = program_errno;
    const std::lock_guard lock(mutex);
    return places[return_address] = std::move(place);
  });
}

void begin_region(const char* library, std::string_view directive, std::string_view place) {
  with_nvtx_log([&](NvtxLog& log) {
    log.push({log.own_library(library),
              fmt::format("{}{}{}", directive, place.empty() ? "" : " at ", place)});
  });
}

void end_region(const char* library) {
  with_nvtx_log([&](NvtxLog& log) { log.pop(log.own_library(library)); });
}

}  // namespace warpglass::collect::directives
