#include "host/guest/spool_writer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "host/guest/own_stack.h"
#include "host/guest/system_call.h"

namespace warpglass::host {

Spool* shared_spool = nullptr;

namespace {

// The process's id, in a page that any kind of fork clears in the child; null if there is no such.
std::atomic<uint32_t>* known_process = nullptr;
constinit thread_local Spool::Block* own_block = nullptr;
constinit thread_local uint64_t own_owner = 0;
constinit thread_local std::atomic<bool> is_writing = false;

bool has_room(const Spool::Block& block) {
  constexpr uint32_t kLongestEntry = Spool::kEntryWords + kMaxFrames * Spool::kFrameWords;
  return block.words.load(std::memory_order_relaxed) <= Spool::kBlockWords - kLongestEntry;
}

// The lowest free block, so that few pages are ever touched.
Spool::Block* take_block(Spool& spool, uint64_t owner) {
  for (uint32_t index = 0; index < Spool::kBlocks; ++index) {
    Spool::Block& block = spool.blocks[index];
    uint64_t nobody = 0;
    if (block.owner.load() != 0 || !block.owner.compare_exchange_strong(nobody, owner)) continue;
    uint32_t used = spool.blocks_used.load();
    while (used <= index && !spool.blocks_used.compare_exchange_weak(used, index + 1)) {
    }
    return &block;
  }
  spool.is_full.store(1);
  return nullptr;
}

uint32_t process_id() {
  return known_process != nullptr ? known_process->load() : system_call(SYS_getpid);
}

// A forked child starts with its parent's variables, and must not write to its block.
Spool::Block* block_with_room(Spool& spool) {
  if (own_block != nullptr && own_owner >> 32 == process_id() &&
      own_block->owner.load() == own_owner) {
    if (has_room(*own_block)) return own_block;
    own_block->closed.store(1);
  }
  own_block = nullptr;
  if (spool.is_full.load() != 0) return nullptr;
  const auto process = static_cast<uint32_t>(system_call(SYS_getpid));
  if (known_process != nullptr) known_process->store(process);
  own_owner = uint64_t{process} << 32 | system_call(SYS_gettid);
  return own_block = take_block(spool, own_owner);
}

bool append_entry(Spool& spool, SpoolEntry entry) {
  Spool::Block* const block = block_with_room(spool);
  if (block == nullptr || !has_room(*block)) return false;
  const uint32_t words = block->words.load(std::memory_order_relaxed);
  uint64_t* const place = &spool.contents[block - spool.blocks.data()][words];
  const Walked walked =
      walk_own_stack(spool, reinterpret_cast<WalkedFrame*>(place + Spool::kEntryWords));
  entry.frames = static_cast<uint16_t>(walked.frames);
  entry.whole = walked.whole ? 1 : 0;
  std::memcpy(place, &entry, sizeof entry);
  block->words.store(words + Spool::kEntryWords + walked.frames * Spool::kFrameWords,
                     std::memory_order_release);
  return true;
}

}  // namespace

void attach_spool() {
  const char* const setting = std::getenv(kSpoolVariable);
  const char* const space = setting != nullptr ? std::strchr(setting, ' ') : nullptr;
  std::array<char, 64> path{};
  if (space == nullptr || static_cast<size_t>(space - setting) >= path.size()) return;
  std::memcpy(path.data(), setting, space - setting);
  // On another host, or after the recorder's end, that path may be some other program's file.
  std::array<char, 128> target{};
  system_call(SYS_readlink, path.data(), target.data(), target.size() - 1);
  if (std::strstr(target.data(), space + 1) == nullptr) return;
  const long file = system_call(SYS_open, path.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  const long address =
      system_call(SYS_mmap, 0, sizeof(Spool), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  system_call(SYS_close, file);
  if (address < 0) return;
  system_call(SYS_madvise, address, sizeof(Spool), MADV_DONTDUMP);
  const long page = system_call(SYS_mmap, 0, sizeof *known_process, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page > 0 && system_call(SYS_madvise, page, sizeof *known_process, MADV_WIPEONFORK) == 0) {
    known_process = reinterpret_cast<std::atomic<uint32_t>*>(page);
  }
  shared_spool = reinterpret_cast<Spool*>(address);
}

void write_entry(Call call, uint64_t start_ns, uint64_t end_ns, uint32_t correlation) {
  Spool& spool = *shared_spool;
  bool written = false;
  if (!is_writing.exchange(true)) {  // or a signal's handler has interrupted this very function
    written = append_entry(spool, {start_ns, end_ns, correlation, 0, call});
    is_writing.store(false, std::memory_order_release);
  }
  if (!written) ++(call == Call::kLaunch ? spool.lost_launches : spool.lost_calls);
}

}  // namespace warpglass::host
