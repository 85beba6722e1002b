#include "collect/calls/drainer.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass::collect {
namespace {

using namespace std::chrono_literals;
using instrument::ReaderState;

// Each round holds the driver's lock a little, so rounds are few unless the rings fill fast.
constexpr auto kBusyInterval = 2ms;
constexpr auto kIdleInterval = 10ms;
constexpr auto kBlockedAfter = 3ms;
constexpr auto kRescueInterval = 50us;
// Of one ring in one round, in records. One thread packs it, so a larger one leaves others idle.
constexpr size_t kLargestCopy = 1 << 15;
// A killed process loses the records of at most this long.
constexpr auto kFlushInterval = 250ms;
constexpr int kIntervalsOfBacklog = 8;

void warn_of_backlog() {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  tell_user(
      fmt::format("the kernels make records faster than they can be saved, and wait. That can make "
                  "them hundreds "
                  "of times slower.\n  {}.",
                  how_to_record_less(format::Task::kCalls)));
}

}  // namespace

Drainer::Drainer(Source source, const Channel& channel, Recording& recording, WorkerPool& pool)
    : source_(std::move(source)), channel_(channel), recording_(recording), pool_(pool) {
  for (uint32_t ring = 0; ring < channel.ring_count(); ++ring) {
    rings_.emplace_back(channel.host_side(ring), channel.ring_slots(),
                        EventPacker(recording, source_.context_id, ring));
  }
  copier_ = start_collector_thread([this] { copy_until_stopped(); });
  rescuer_ = start_collector_thread([this] { rescue_until_stopped(); });
}

Drainer::~Drainer() {
  {
    const std::lock_guard lock(stop_mutex_);
    stopping_ = true;
  }
  stop_requested_.notify_all();
  rescuer_.join();
  copier_.join();
  flush();
}

// Without CUPTI the context could end unseen, and take the channel's memory with it.
bool Drainer::sleep_unless_stopped(Clock::duration duration) {
  std::unique_lock lock(stop_mutex_);
  return !stop_requested_.wait_for(lock, duration, [this] { return stopping_; }) &&
         !recording_.was_stopped();
}

void Drainer::set_state(ReaderState state) {
  for (RingReader& ring : rings_) ring.set_state(state);
}

void Drainer::flush() {
  try {
    pool_.run(rings_.size(), [this](size_t ring) { rings_[ring].flush(); });
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

void Drainer::give_up(const std::string& cause) {
  if (failed_.exchange(true)) return;
  recording_.write(format::Loss{format::Loss::Kind::kRecordsUnread, source_.device_name, cause});
}

size_t Drainer::copy_once() {
  struct Copy {
    uint32_t ring;
    uint32_t first_slot;
    uint32_t available;
    std::span<instrument::Record> records;
  };
  std::vector<Copy> copies;
  {
    in_driver_since_ = Clock::now();
    const cuda::ContextScope scope(source_.context);
    const std::span<const uint32_t> heads = channel_.fetch_heads();
    for (uint32_t ring = 0; ring < heads.size(); ++ring) {
      const uint32_t first = rings_[ring].consumed();
      const auto reserved = static_cast<int32_t>(heads[ring] - first);
      if (reserved <= 0) continue;
      copies.push_back({ring, first, std::min<uint32_t>(reserved, channel_.ring_slots())});
    }
    // Fullest first: a launch is held up as soon as one of its rings is full.
    std::ranges::sort(copies, std::greater(), &Copy::available);
    if (!copies.empty() && copies[0].available > channel_.ring_slots() / 16 * 15) was_full_ = true;
    std::span<instrument::Record> room = channel_.staging();
    for (Copy& copy : copies) {
      copy.records = room.first(std::min({size_t{copy.available}, kLargestCopy, room.size()}));
      room = room.subspan(copy.records.size());
      channel_.start_copy(copy.ring, copy.first_slot, copy.records);
    }
    std::erase_if(copies, [](const Copy& copy) { return copy.records.empty(); });
    if (!copies.empty()) channel_.wait();
  }
  in_driver_since_ = Clock::time_point::max();

  std::atomic<size_t> taken = 0;
  pool_.run(copies.size(), [&](size_t i) {
    taken += rings_[copies[i].ring].take_copy(copies[i].first_slot, copies[i].records);
  });
  return taken;
}

size_t Drainer::try_copy_once() {
  try {
    return paused_ || failed_ || recording_.was_stopped() ? 0 : copy_once();
  } catch (const std::exception& error) {
    give_up(error.what());
    return 0;
  }
}

void Drainer::copy_until_stopped() {
  Clock::duration interval = kIdleInterval;
  while (sleep_unless_stopped(interval)) {
    const std::lock_guard lock(copy_mutex_);
    const size_t taken = try_copy_once();
    if (taken == 0) {
      interval = std::clamp<Clock::duration>(interval * 2, kRescueInterval, kIdleInterval);
    } else {
      interval = taken < channel_.staging().size() / 32 ? Clock::duration(kBusyInterval) : 0ms;
    }
  }
}

void Drainer::rescue_until_stopped() {
  Clock::duration interval = kBlockedAfter;
  Clock::time_point last_flush = Clock::now();
  int intervals_full = 0;
  while (sleep_unless_stopped(interval)) {
    const Clock::time_point now = Clock::now();
    if (recording_.is_full()) failed_ = true;
    const bool blocked = !failed_ && (paused_ || in_driver_since_.load() < now - kBlockedAfter);
    set_state(failed_   ? ReaderState::kAbandoned
              : blocked ? ReaderState::kPushWanted
                        : ReaderState::kNormal);
    std::atomic<size_t> taken = 0;
    try {
      if (blocked) pool_.run(rings_.size(), [&](size_t i) { taken += rings_[i].take_mailbox(); });
    } catch (const std::exception& error) {
      give_up(error.what());
    }
    interval =
        std::clamp<Clock::duration>(taken > 0 ? 0ms : interval * 2, kRescueInterval, kBlockedAfter);
    if (taken > 0) was_full_ = true;  // only warps that wait send their records
    if (now - last_flush > kFlushInterval) {
      flush();
      intervals_full = was_full_.exchange(false) ? intervals_full + 1 : 0;
      if (intervals_full == kIntervalsOfBacklog) warn_of_backlog();
      last_flush = now;
    }
  }
  set_state(ReaderState::kAbandoned);
}

void Drainer::pause() {
  const std::lock_guard lock(copy_mutex_);
  // A kernel that is still running may never stop writing, so there is a bound.
  const size_t bound = size_t{2} * channel_.ring_slots() * rings_.size();
  for (size_t total = 0, taken = 1; taken > 0 && total < bound; total += taken) {
    taken = try_copy_once();
  }
  paused_ = true;
}

}  // namespace warpglass::collect
