#include "collect/calls/ring_reader.h"

#include <atomic>
#include <bit>

namespace warpglass::collect {
namespace {

using instrument::Record;

// One 16-byte load, as the GPU makes one 16-byte store: two stores never show mixed.
Record load_whole(const Record& shared) {
  using Vector = uint32_t __attribute__((vector_size(sizeof(Record)), may_alias));
  const Vector words = *reinterpret_cast<const volatile Vector*>(&shared);
  return {words[0], words[1], words[2], words[3]};
}

}  // namespace

RingReader::RingReader(instrument::HostSide& host_side, uint32_t ring_slots, EventPacker packer)
    : host_side_(host_side), lap_bits_(std::countr_zero(ring_slots)), packer_(std::move(packer)) {}

uint32_t RingReader::consumed() const { return std::atomic_ref(host_side_.consumed).load(); }

bool RingReader::belongs_to(const Record& record, uint32_t slot) const {
  return record.tagged >> instrument::kLapShift == (slot >> lap_bits_ & 0xff);
}

void RingReader::take(std::span<const Record> records) {
  // These are copies, so their slots are free before the slow work is done.
  std::atomic_ref(host_side_.consumed).fetch_add(static_cast<uint32_t>(records.size()));
  packer_.add(records);
}

size_t RingReader::take_copy(uint32_t first_slot, std::span<const Record> copy) {
  const std::lock_guard lock(mutex_);
  const uint32_t begin = consumed() - first_slot;
  uint32_t end = begin;
  while (end < copy.size() && belongs_to(copy[end], first_slot + end)) ++end;
  if (end > begin) take(copy.subspan(begin, end - begin));
  return end - begin;
}

size_t RingReader::take_mailbox() {
  const std::lock_guard lock(mutex_);
  std::vector<Record> records;
  for (uint32_t slot = consumed(); records.size() < host_side_.mailbox.size(); ++slot) {
    const instrument::MailboxEntry& entry = host_side_.mailbox[slot % host_side_.mailbox.size()];
    const Record first = load_whole(entry.first);
    const Record second = load_whole(entry.second);
    if (first.lanes != slot || !belongs_to(first, slot)) break;
    if (second.lanes != slot || !belongs_to(second, slot)) break;
    records.push_back({first.key, first.tagged, first.time_low, second.key});
  }
  take(records);
  return records.size();
}

void RingReader::set_state(instrument::ReaderState state) {
  std::atomic_ref(host_side_.state).store(state);
}

void RingReader::flush() {
  const std::lock_guard lock(mutex_);
  packer_.flush();
}

}  // namespace warpglass::collect
