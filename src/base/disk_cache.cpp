#include "base/disk_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

// Ends each entry, so that one which a crash cut short is made again.
constexpr uint64_t kEndMark = 0x444e452d43475700;

struct WriteFailure : Error {
  using Error::Error;
};

std::optional<MappedBytes> map_entry(const Descriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || status.st_size < 8) return std::nullopt;
  const auto size = static_cast<size_t>(status.st_size);
  void* const address = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file.get(), 0);
  if (address == MAP_FAILED) return std::nullopt;
  const ByteView whole(static_cast<const uint8_t*>(address), size);
  MappedBytes entry{whole.first(size - sizeof kEndMark),
                    {address, [size](void* start) { munmap(start, size); }}};
  if (load<uint64_t>(whole, entry.bytes.size()) != kEndMark) return std::nullopt;
  return entry;
}

std::pair<MappedBytes, bool> make_entry(const Descriptor& file, const EntryMaker& make) {
  constexpr size_t kBufferBytes = size_t{1} << 20;
  Bytes buffer;
  const auto flush = [&] {
    if (!write_fully(file.get(), buffer)) {
      throw WriteFailure("cannot hold a cache entry: " + system_error_text());
    }
    buffer.clear();
  };
  const bool worth_keeping = make([&](ByteView bytes) {
    append_bytes(buffer, bytes);
    if (buffer.size() >= kBufferBytes) flush();
  });
  append(buffer, kEndMark);
  flush();
  std::optional<MappedBytes> entry = map_entry(file);
  if (!entry) throw WriteFailure("cannot map a cache entry: " + system_error_text());
  return {std::move(*entry), worth_keeping};
}

}  // namespace

DiskCache::DiskCache(const char* subfolder, std::string extension, uint64_t most_bytes)
    : extension_(std::move(extension)), most_bytes_(most_bytes) {
  fs::path base = environment_value("XDG_CACHE_HOME");
  if (!base.is_absolute()) base = fs::path(environment_value("HOME")) / ".cache";
  if (base.is_absolute()) folder_ = base / "warpglass" / subfolder;
}

std::optional<MappedBytes> DiskCache::find(const std::string& name) const {
  if (folder_.empty()) return std::nullopt;
  const Descriptor file(open((folder_ / (name + extension_)).c_str(), O_RDONLY | O_CLOEXEC));
  std::optional<MappedBytes> entry = map_entry(file);
  if (entry) futimens(file.get(), nullptr);
  return entry;
}

// A draft that an interrupted run leaves behind is removed in its turn, like any entry.
std::optional<MappedBytes> DiskCache::store(const std::string& name, const EntryMaker& make) const {
  if (folder_.empty()) return std::nullopt;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  std::string draft = folder_ / ("draft-XXXXXX" + extension_);
  const Descriptor file(mkostemps(draft.data(), static_cast<int>(extension_.size()), O_CLOEXEC));
  if (file.get() < 0) return std::nullopt;
  const std::unique_ptr<char, int (*)(const char*)> remove_draft(draft.data(), unlink);
  try {
    const auto [entry, worth_keeping] = make_entry(file, make);
    if (worth_keeping) {
      fs::rename(draft, folder_ / (name + extension_), ignored);
      trim();
    }
    return entry;
  } catch (const WriteFailure&) {
    return std::nullopt;
  }
}

MappedBytes DiskCache::get(const std::string& name, const EntryMaker& make) const {
  if (auto entry = find(name)) return *entry;
  if (auto entry = store(name, make)) return *entry;
  return make_entry(Descriptor(memfd_create("warpglass", MFD_CLOEXEC)), make).first;
}

void DiskCache::trim() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_, ignored)) {
    if (entry.path().extension() != extension_) continue;
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  uint64_t bytes = 0;
  for (const auto& [time, path] : entries) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (!error) bytes += size;
    if (bytes > most_bytes_) fs::remove(path, ignored);
  }
}

}  // namespace warpglass
