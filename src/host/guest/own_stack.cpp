#include "host/guest/own_stack.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "host/guest/system_call.h"

namespace warpglass::host {
namespace {

constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kFarthestProbe = uint64_t{64} << 20;
constexpr auto kRelaxed = std::memory_order_relaxed;

uint64_t mixed(uint64_t hash, uint64_t more) {
  hash = (hash ^ more) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 29);
}

// Words by key, for all threads. An entry holds the key xor the value, so a torn pair is a miss.
template <size_t kEntries>
class WordCache {
 public:
  template <typename Make>
  uint64_t get(uint64_t key, Make make) {
    Entry* const pair = &entries_[key % (kEntries / 2) * 2];
    for (const Entry* entry : {pair, pair + 1}) {
      const uint64_t value = entry->value.load(kRelaxed);
      if ((entry->check.load(kRelaxed) ^ value) == key) return value;
    }
    const uint64_t value = make();
    pair[1].value.store(pair->value.exchange(value, kRelaxed), kRelaxed);
    pair[1].check.store(pair->check.exchange(key ^ value, kRelaxed), kRelaxed);
    return value;
  }

 private:
  struct Entry {
    std::atomic<uint64_t> check;
    std::atomic<uint64_t> value;
  };
  alignas(64) std::array<Entry, kEntries> entries_;
};

constinit WordCache<32768> cached_rules;
constinit WordCache<2048> cached_modules;

// The part of this thread's stack that is known to be readable. Asking the C library would
// allocate, and would be wrong on a coroutine's stack.
struct ReadableRange {
  uint64_t low = 0;
  uint64_t high = 0;

  // The kernel reads the set before it refuses the operation.
  static bool is_readable(uint64_t page) {
    return system_call(SYS_rt_sigprocmask, -1, page, 0, 8) == -EINVAL;
  }

  void start_at(uint64_t address) {
    while (address < low && low - address < kFarthestProbe && is_readable(low - kPageBytes)) {
      low -= kPageBytes;
    }
    if (address < low || address >= high) low = high = address / kPageBytes * kPageBytes;
  }

  bool reaches(uint64_t address) {
    if (address < low) return false;
    while (address >= high) {
      if (address - high > kFarthestProbe || !is_readable(high)) return false;
      high += kPageBytes;
    }
    return true;
  }
};

constinit thread_local ReadableRange readable_stack;

// The number of a module in the spool, where all processes share it; 0 if there is no room.
[[gnu::noinline]] uint64_t enter_module(Spool& spool, const char* name) {
  decltype(Spool::Module::path) path{};
  long length = 0;
  if (*name == 0) {
    length = system_call(SYS_readlink, "/proc/self/exe", path.data(), path.size() - 1);
  } else if (*name != '/') {
    length = system_call(SYS_getcwd, path.data(), path.size() - 1);
    if (length > 0) path[length - 1] = '/';
  }
  for (size_t at = std::max(length, 0L); *name != 0 && at + 1 < path.size();) path[at++] = *name++;
  struct stat file {};
  system_call(SYS_stat, path.data(), &file);
  const uint64_t modified_ns = file.st_mtim.tv_sec * uint64_t{1'000'000'000} + file.st_mtim.tv_nsec;
  uint64_t key = mixed(file.st_ino, modified_ns);
  for (const char* letter = path.data(); *letter != 0; ++letter) key = mixed(key, *letter);

  const uint32_t used = std::min(spool.modules_used.load(), Spool::kModules);
  for (uint32_t index = 0; index < used; ++index) {
    if (spool.modules[index].key.load() == key) return index + 1;
  }
  const uint32_t index = used < Spool::kModules ? spool.modules_used++ : used;
  if (index >= Spool::kModules) return 0;
  Spool::Module& module = spool.modules[index];
  module.inode = file.st_ino;
  module.modified_ns = modified_ns;
  module.path = path;
  module.key.store(key);
  return index + 1;
}

class OwnSpace {
 public:
  explicit OwnSpace(Spool& spool) : spool_(spool) {}

  CodePlace find(uint64_t instruction) {
    if (!contains(instruction) && !enter(instruction)) return {};
    const uint64_t rule = cached_rules.get(mixed(identity_, instruction), [&] {
      const auto index = reinterpret_cast<uint64_t>(module_.dlfo_eh_frame);
      return std::bit_cast<uint64_t>(find_frame_rule({byte_at, this}, index, instruction));
    });
    return {number_ == 0 ? kNoFrame : make_frame(number_, instruction - bias_),
            std::bit_cast<FrameRule>(rule)};
  }

  static bool read(uint64_t address, uint64_t& value) {
    if (address % 8 != 0 || !readable_stack.reaches(address)) return false;
    value = *reinterpret_cast<const uint64_t*>(address);
    return true;
  }

 private:
  [[nodiscard]] bool contains(uint64_t address) const { return address - start_ < size_; }

  // The dynamic linker is asked each time, since another library may have taken this one's place.
  bool enter(uint64_t instruction) {
    size_ = 0;
    if (_dl_find_object(reinterpret_cast<void*>(instruction), &module_) != 0) return false;
    const link_map& map = *module_.dlfo_link_map;
    start_ = reinterpret_cast<uint64_t>(module_.dlfo_map_start);
    size_ = reinterpret_cast<uint64_t>(module_.dlfo_map_end) - start_;
    bias_ = map.l_addr;
    identity_ = mixed(mixed(start_, size_ << 20), reinterpret_cast<uint64_t>(map.l_ld));
    identity_ = mixed(identity_, reinterpret_cast<uint64_t>(module_.dlfo_eh_frame));
    number_ = cached_modules.get(identity_, [&] { return enter_module(spool_, map.l_name); });
    return true;
  }

  // Only a rule that is not cached comes here. A module may have holes, or damaged tables.
  static uint8_t byte_at(void* space, uint64_t address) {
    uint64_t& checked = static_cast<OwnSpace*>(space)->checked_page_;
    const uint64_t page = address / kPageBytes * kPageBytes;
    if (page == 0 || (page != checked && !ReadableRange::is_readable(page))) return 0;
    checked = page;
    return *reinterpret_cast<const uint8_t*>(address);
  }

  Spool& spool_;
  dl_find_object module_;
  uint64_t start_ = 0;
  uint64_t size_ = 0;
  uint64_t bias_ = 0;
  uint64_t identity_ = 0;
  uint64_t number_ = 0;
  uint64_t checked_page_ = 0;
};

}  // namespace

Walked walk_own_stack(Spool& spool, WalkedFrame* frames) {
  Registers now;
  asm volatile("mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3; lea 0(%%rip), %0"
               : "=&a"(now.instruction), "=m"(now.values[kRsp]), "=m"(now.values[kRbp]),
                 "=m"(now.values[kRbx]));
  readable_stack.start_at(now.values[kRsp]);
  OwnSpace space(spool);
  return StackWalk(space, now).into(frames);
}

}  // namespace warpglass::host
