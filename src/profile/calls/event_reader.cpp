#include "profile/calls/event_reader.h"

#include "base/error.h"

namespace warpglass::profile {
namespace {

// About a millisecond of work, which is worth a thread.
constexpr size_t kEventsInBatch = 32'768;
constexpr size_t kMostBlocksInBatch = 16;

}  // namespace

const format::EventBlock* EventReader::next() {
  while (given_ == current_.count) {
    if (current_.is_last) return nullptr;
    filling_.valid() ? filling_.get() : fill(coming_);
    std::swap(current_, coming_);
    given_ = 0;
    // With both policies, a process that can start no thread does the work in get().
    constexpr auto kEither = std::launch::async | std::launch::deferred;
    if (!current_.is_last) filling_ = std::async(kEither, [this] { fill(coming_); });
  }
  return &current_.blocks[given_++];
}

void EventReader::fill(Batch& batch) {
  batch.blocks.resize(kMostBlocksInBatch);
  for (format::EventBlock& block : batch.blocks) {
    // Or every block could come to keep the memory of the largest chunk.
    if (block.events.capacity() > 2 * kEventsInBatch) block = {};
  }
  batch.count = 0;
  try {
    for (size_t events = 0; events < kEventsInBatch && batch.count < kMostBlocksInBatch;) {
      batch.is_last = !decode_next(batch.blocks[batch.count]);
      if (batch.is_last) break;
      events += batch.blocks[batch.count++].events.size();
      batch.position = reader_->position();
    }
  } catch (const Error& error) {
    batch.damage = error.what();
    batch.is_last = true;
  }
}

bool EventReader::decode_next(format::EventBlock& block) {
  if (!reader_) reader_ = std::make_unique<format::ChunkReader>(process_.file);
  while (const auto header = reader_->next()) {
    // A recording that is still going on has grown since its metadata was read.
    if (reader_->position() > process_.bytes) break;
    const auto [first_ns, last_ns] = header->times;
    const bool is_wanted =
        last_ns == 0 || (last_ns >= wanted_.first_ns && first_ns <= wanted_.last_ns);
    if (header->type != format::ChunkType::kEvents || !is_wanted) continue;
    format::decode_events(reader_->payload(), block);
    return true;
  }
  return false;
}

}  // namespace warpglass::profile
