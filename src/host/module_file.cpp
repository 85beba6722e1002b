#include "host/module_file.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

namespace warpglass::host {
namespace {

FileVersion version_in(const struct stat& file) {
  if (!S_ISREG(file.st_mode)) return {};
  return {file.st_ino, file.st_mtim.tv_sec * uint64_t{1'000'000'000} + file.st_mtim.tv_nsec};
}

// The kernel gives each process the same one.
Descriptor copy_of_kernel_code() {
  const auto* const image = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr) return Descriptor();
  Descriptor copy(memfd_create("vdso", MFD_CLOEXEC));
  const size_t size = image->e_shoff + size_t{image->e_shnum} * image->e_shentsize;
  write_fully(copy.get(), {reinterpret_cast<const uint8_t*>(image), size});
  return copy;
}

}  // namespace

FileVersion version_of(const std::string& path) {
  struct stat file {};
  stat(path.c_str(), &file);
  return version_in(file);
}

int ModuleFile::unchanged_descriptor() {
  open_once();
  struct stat file {};
  fstat(file_.get(), &file);
  return path_ == kKernelCode || version_in(file) == version_ ? file_.get() : -1;
}

void ModuleFile::open_once() {
  if (std::exchange(tried_, true)) return;
  if (path_ == kKernelCode) {
    file_ = copy_of_kernel_code();
  } else if (version_ != FileVersion{}) {
    file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  }
  const int file = unchanged_descriptor();
  Elf64_Ehdr header{};
  if (pread(file, &header, sizeof header, 0) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_X86_64) {
    return;
  }
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (pread(file, &segment, sizeof segment, header.e_phoff + index * sizeof segment) <= 0) break;
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
    if (segment.p_type == PT_GNU_EH_FRAME) frame_index_ = segment.p_vaddr;
  }
}

uint64_t ModuleFile::address_at(uint64_t file_offset) {
  open_once();
  for (const Elf64_Phdr& segment : segments_) {
    const uint64_t within = file_offset - segment.p_offset;
    if (within < segment.p_filesz) return segment.p_vaddr + within;
  }
  return file_offset;
}

uint8_t ModuleFile::byte_at(uint64_t address) {
  for (const Elf64_Phdr& segment : segments_) {
    if (address - segment.p_vaddr >= segment.p_filesz) continue;
    const uint64_t offset = address - segment.p_vaddr + segment.p_offset;
    const uint64_t start = offset - offset % window_.size();
    if (std::exchange(window_offset_, start) != start) {
      window_.fill(0);
      if (pread(file_.get(), window_.data(), window_.size(), start) < 0) return 0;
    }
    return window_[offset - start];
  }
  return 0;
}

ModuleBytes ModuleFile::bytes() {
  open_once();
  return {[](void* self, uint64_t at) { return static_cast<ModuleFile*>(self)->byte_at(at); },
          this};
}

FrameRule ModuleFile::rule_at(uint64_t address) {
  const auto [known, is_new] = rules_.try_emplace(address);
  if (is_new) {
    const ModuleBytes contents = bytes();
    known->second = find_frame_rule(contents, frame_index_, address);
  }
  return known->second;
}

bool ModuleFile::calls_directly(uint64_t call, uint64_t inside) {
  constexpr uint8_t kRelativeCall = 0xe8;
  const ModuleBytes contents = bytes();
  if (byte_at(call - 4) != kRelativeCall) return false;
  uint32_t distance = 0;
  for (uint64_t at = call; at > call - 4; --at) distance = distance << 8 | byte_at(at);
  const uint64_t target = call + 1 + static_cast<int32_t>(distance);
  return search_frame_index(contents, frame_index_, target) ==
         search_frame_index(contents, frame_index_, inside);
}

}  // namespace warpglass::host
