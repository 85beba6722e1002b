#include "host/spool_reader.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"

namespace warpglass::host {

SpoolReader::SpoolReader() {
  // The limit holds for this file in memory too, and passing it would end the process.
  if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < sizeof(Spool)) {
    fail("--cpu needs a sparse file of {} MiB in memory.\n  Raise `ulimit -f`.",
         (sizeof(Spool) >> 20) + 1);
  }
  const std::string name = fmt::format("warpglass-{:x}", clock_ns(CLOCK_REALTIME));
  file_ = Descriptor(memfd_create(name.c_str(), MFD_CLOEXEC));
  if (file_.get() >= 0 && ftruncate(file_.get(), sizeof(Spool)) == 0) {
    spool_ = std::static_pointer_cast<Spool>(map_shared(file_, sizeof(Spool)));
  }
  if (!spool_) fail("cannot make shared memory for --cpu: {}", system_error_text());
  setting_ = fmt::format("/proc/{}/fd/{} {}", getpid(), file_.get(), name);
}

uint32_t SpoolReader::module_number(uint32_t in_spool, HostWriter& writer) {
  if (in_spool == 0 || in_spool > Spool::kModules) return 0;
  uint32_t& number = module_numbers_[in_spool - 1];
  if (number != 0) return number;
  const Spool::Module& module = spool_->modules[in_spool - 1];
  const std::string path(module.path.data(), strnlen(module.path.data(), module.path.size()));
  std::error_code error;
  const std::string real = std::filesystem::canonical(path, error);  // as perf events give it
  number = writer.module_number(error ? path : real, {module.inode, module.modified_ns});
  if (number != 0) writer.module(number).unchanged_descriptor();  // while the file is still there
  return number;
}

void SpoolReader::read_block(uint32_t index, HostWriter& writer) {
  const Spool::Block& block = spool_->blocks[index];
  const uint32_t words = std::min(block.words.load(), Spool::kBlockWords);
  const uint64_t owner = block.owner.load();
  const uint64_t* const contents = spool_->contents[index].data();
  for (uint32_t& at = words_read_[index]; at + Spool::kEntryWords <= words;) {
    SpoolEntry entry;
    std::memcpy(&entry, contents + at, sizeof entry);
    const uint32_t first = at + Spool::kEntryWords;
    at = first + entry.frames * Spool::kFrameWords;
    if (at > words || entry.call > Call::kLaunch || entry.end_ns < entry.start_ns ||
        !writer.window().meets(entry.start_ns, entry.end_ns)) {
      continue;
    }
    frames_.clear();
    for (const uint64_t* frame = contents + first; frame != contents + at;
         frame += Spool::kFrameWords) {
      const uint32_t number = module_number(module_of(frame[0]), writer);
      frames_.push_back(
          {number == 0 ? kNoFrame : make_frame(number, address_of(frame[0])), frame[1]});
    }
    const auto pid = static_cast<uint32_t>(owner >> 32);
    const bool is_launch = entry.call == Call::kLaunch;
    uint32_t stack = writer.stacks().stack_of(pid, frames_, entry.whole != 0);
    const Frame call = make_frame(format::host::kCallModule, static_cast<uint8_t>(entry.call));
    if (!is_launch) stack = writer.stacks().callee_of(stack, call);
    writer.add({.kind = is_launch ? Event::Kind::kLaunch : Event::Kind::kCall,
                .pid = pid,
                .tid = static_cast<uint32_t>(owner),
                .start_ns = entry.start_ns,
                .duration_ns = entry.end_ns - entry.start_ns,
                .stack = stack,
                .correlation = entry.correlation});
  }
}

void SpoolReader::drain(HostWriter& writer) {
  const uint32_t used = std::min(spool_->blocks_used.load(), Spool::kBlocks);
  for (uint32_t index = 0; index < used; ++index) {
    Spool::Block& block = spool_->blocks[index];
    const bool was_closed = block.closed.load() != 0;
    read_block(index, writer);
    if (!was_closed) continue;
    words_read_[index] = 0;
    block.words.store(0);
    block.closed.store(0);
    block.owner.store(0);
  }
  spool_->is_full.store(0);
  writer.lost().calls = spool_->lost_calls.load();
  writer.lost().launches = spool_->lost_launches.load();
}

std::set<uint32_t> SpoolReader::sweep() {
  std::set<uint32_t> processes;
  const uint32_t used = std::min(spool_->blocks_used.load(), Spool::kBlocks);
  for (Spool::Block& block : std::span(spool_->blocks).first(used)) {
    const uint64_t owner = block.owner.load();
    if (owner == 0) continue;
    const auto pid = static_cast<pid_t>(owner >> 32);
    // Signal 0 is never sent: it only asks whether the thread exists.
    if (tgkill(pid, static_cast<pid_t>(owner), 0) != 0 && errno == ESRCH) {
      block.closed.store(1);
    } else {
      processes.insert(pid);
    }
  }
  return processes;
}

}  // namespace warpglass::host
