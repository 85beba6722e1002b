#include "view/cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <optional>
#include <set>

#include "base/cache_folder.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "format/folder/profile_files.h"

namespace warpglass::view {
namespace {

namespace fs = std::filesystem;

// Ends each entry, so that one which a crash cut short is made again.
constexpr uint64_t kEndMark = 0x444e452d43475700;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

struct WriteFailure : Error {
  using Error::Error;
};

std::optional<MappedBytes> map_entry(const Descriptor& file) {
  struct stat status {};
  if (fstat(file.number(), &status) != 0 || status.st_size < 8) return std::nullopt;
  const auto size = static_cast<size_t>(status.st_size);
  void* const address = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file.number(), 0);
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
    if (!write_fully(file.number(), buffer)) {
      throw WriteFailure("cannot hold the viewer's index: " + system_error_text());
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
  if (!entry) throw WriteFailure("cannot map the viewer's index: " + system_error_text());
  return {std::move(*entry), worth_keeping};
}

std::string fingerprint_of(const std::vector<fs::path>& inputs) {
  std::set<fs::path> files{"/proc/self/exe"};
  for (const fs::path& input : inputs) {
    files.insert(input);
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(input, ignored)) files.insert(entry.path());
    for (const fs::path& file : format::list_profile_files(input)) files.insert(file);
  }
  std::string facts;
  for (const fs::path& input : inputs)
    facts += input.string() + '\n';  // their order gives their roles
  for (const fs::path& file : files) {
    struct stat status {};
    stat(file.c_str(), &status);
    facts += fmt::format("{} {} {} {} {}.{}\n", file.string(), status.st_dev, status.st_ino,
                         status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  const XXH128_hash_t hash = XXH3_128bits(facts.data(), facts.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// A draft that an interrupted run leaves behind is removed in its turn, like any entry.
std::optional<MappedBytes> make_on_disk(const fs::path& path, const EntryMaker& make) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::string draft = path.parent_path() / "draft-XXXXXX.index";
  const Descriptor file(mkostemps(draft.data(), sizeof ".index" - 1, O_CLOEXEC));
  if (file.number() < 0) return std::nullopt;
  const std::unique_ptr<char, int (*)(const char*)> remove_draft(draft.data(), unlink);
  try {
    const auto [entry, worth_keeping] = make_entry(file, make);
    if (worth_keeping) {
      fs::rename(draft, path, ignored);
      trim_cache(path.parent_path(), ".index", Cache::kMaxBytes);
    }
    return entry;
  } catch (const WriteFailure&) {
    return std::nullopt;
  }
}

}  // namespace

Cache::Cache(const std::vector<fs::path>& inputs)
    : folder_(cache_folder()), fingerprint_(fingerprint_of(inputs)) {}

MappedBytes Cache::get(const std::string& name, const EntryMaker& make) const {
  if (!folder_.empty()) {
    const fs::path path = folder_ / fmt::format("{}-{}.index", fingerprint_, name);
    const Descriptor kept(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (auto entry = map_entry(kept)) {
      futimens(kept.number(), nullptr);
      return *entry;
    }
    if (auto entry = make_on_disk(path, make)) return *entry;
  }
  return make_entry(Descriptor(memfd_create("warpglass", MFD_CLOEXEC)), make).first;
}

}  // namespace warpglass::view
