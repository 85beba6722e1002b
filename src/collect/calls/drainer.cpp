#include "collect/calls/drainer.h"

#include <algorithm>
#include <queue>

#include "base/error.h"

namespace warpglass::collect {
namespace {

using namespace std::chrono_literals;
using instrument::PageWord;

// A look at the receipts needs no call to the driver.
constexpr auto kIdleInterval = 1ms;
// A fault of the GPU loses what came after the last sweep. Sweeps hold the driver's lock a little,
// so they take at most a small share of the time.
constexpr auto kShortestBetweenSweeps = 10ms;
constexpr auto kLongestBetweenSweeps = 50ms;
constexpr int kRestAfterSweep = 20;
constexpr auto kLongestRound = 12ms;
constexpr auto kBlockedAfter = 3ms;
constexpr auto kRescueInterval = 50us;
// Less is left for a later round, or for the next sweep.
constexpr size_t kWorthCopyingBytes = size_t{256} << 10;
// Copying a gap of this size takes less than starting another copy.
constexpr size_t kWidestGapBytes = size_t{64} << 10;
// A killed process loses the records of at most this long.
constexpr auto kFlushInterval = 250ms;
constexpr size_t kFewestRoundsAtPause = 8;
constexpr int kIntervalsOfBacklog = 8;

// Copies as many of the first pages as fit, with one copy for those that lie near each other.
std::vector<std::span<const PageWord>> copy_pages(const Channel& channel, const Buffer& buffer,
                                                  std::span<const BufferReader::Unread> pages,
                                                  std::span<PageWord> staging) {
  const size_t page_words = buffer.page_bytes / sizeof(PageWord);
  std::vector<std::span<const PageWord>> copies;
  while (!pages.empty() && staging.size() >= page_words) {
    const uint32_t first = pages.front().page;
    uint32_t last = first;
    for (; !pages.empty(); pages = pages.subspan(1)) {
      const uint32_t page = pages.front().page;
      if (page < last || size_t{page - last} * buffer.page_bytes > kWidestGapBytes ||
          (page - first + 1) * page_words > staging.size()) {
        break;
      }
      copies.emplace_back(staging.subspan((page - first) * page_words, page_words));
      last = page;
    }
    const size_t words = (last - first + 1) * page_words;
    channel.start_copy(buffer.address_of(first), staging.first(words));
    staging = staging.subspan(words);
  }
  channel.wait();
  return copies;
}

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

Drainer::Drainer(Source source, const Channel& channel, Recording& recording, WorkerPool& pool,
                 FoldChooser& folding, const StampTable& stamps)
    : source_(std::move(source)),
      channel_(channel),
      recording_(recording),
      pool_(pool),
      folding_(folding) {
  for (uint32_t tier = 0; tier < channel.tier_count(); ++tier) {
    for (const Buffer& buffer : channel.buffers(tier)) {
      const auto number = static_cast<uint32_t>(readers_.size());
      readers_.emplace_back(buffer,
                            EventPacker(recording, folding, stamps, source_.context_id, number));
    }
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

void Drainer::abandon() {
  const std::lock_guard lock(rescue_mutex_);
  for (BufferReader& reader : readers_) reader.abandon();
}

bool Drainer::was_full() {
  const std::lock_guard lock(rescue_mutex_);
  return std::ranges::count_if(readers_, &BufferReader::was_full) > 0;
}

// Not with the pool, whose threads may be held up in the driver.
void Drainer::flush() {
  const std::lock_guard lock(rescue_mutex_);
  try {
    for (BufferReader& reader : readers_) reader.flush();
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

void Drainer::give_up(const std::string& cause) {
  if (failed_.exchange(true)) return;
  recording_.write(format::Loss{format::Loss::Kind::kRecordsUnread, source_.device_name, cause});
}

size_t Drainer::drain(BufferReader& reader, const instrument::StreamTable* streams,
                      unsigned thread) {
  const Buffer& buffer = reader.buffer();
  const std::span<PageWord> staging = channel_.staging(thread);
  const size_t room = staging.size_bytes() / buffer.page_bytes;
  const std::vector<BufferReader::Unread> pages = reader.unread(room - room / 8, streams);
  const cuda::ContextScope scope(source_.context);
  size_t taken = 0;
  for (std::span rest(pages); !rest.empty();) {
    const std::vector<std::span<const PageWord>> copies =
        copy_pages(channel_, buffer, rest, staging);
    last_progress_ = Clock::now();
    for (size_t i = 0; i < copies.size(); ++i) taken += reader.take(rest[i], copies[i]);
    reader.grant_free_pages();
    pass_on_folding();
    rest = rest.subspan(copies.size());
  }
  return taken;
}

void Drainer::pass_on_folding() {
  const uint32_t version = folding_.version();
  if (folding_version_.exchange(version) == version) return;
  const std::lock_guard lock(folding_mutex_);
  const cuda::ContextScope scope(source_.context);
  for (const auto& [group, members] : folding_.masks()) {
    if (std::exchange(folded_[group], members) != members) channel_.set_folded(group, members);
  }
}

size_t Drainer::sweep() {
  std::vector<std::pair<BufferReader*, const instrument::StreamTable*>> jobs;
  auto reader = readers_.begin();
  for (uint32_t tier = 0; reader != readers_.end(); ++tier) {
    std::span<const instrument::StreamTable> tables;
    for (size_t sm = 0; sm < channel_.buffers(tier).size(); ++sm, ++reader) {
      if (!reader->has_open_pages()) continue;
      if (tables.empty()) {
        const cuda::ContextScope scope(source_.context);
        tables = channel_.fetch_streams(tier);
      }
      if (!reader->unread(1, &tables[sm]).empty()) jobs.emplace_back(&*reader, &tables[sm]);
    }
  }
  std::atomic<size_t> taken = 0;
  pool_.run(jobs.size(), [&](size_t job, unsigned thread) {
    taken += drain(*jobs[job].first, jobs[job].second, thread);
  });
  return taken;
}

// A launch is held up as soon as one buffer is full, and the last blocks of a launch fill only a
// few.
size_t Drainer::drain_fullest() {
  std::priority_queue<std::pair<size_t, BufferReader*>> ready;
  size_t backlog = 0;
  const auto offer = [&](BufferReader& reader) {
    const size_t bytes = size_t{reader.buffer().page_count()} * reader.buffer().page_bytes;
    const size_t closed = reader.closed_bytes();
    if (closed >= std::min(kWorthCopyingBytes, bytes / 8)) ready.emplace(closed, &reader);
    backlog += closed / (reader.buffer().may_have_brief_records ? sizeof(PageWord)
                                                                : sizeof(instrument::Record));
  };
  std::ranges::for_each(readers_, offer);
  folding_.note_backlog(backlog);

  // If some threads get nothing to do, the other buffers are soon looked at again.
  const bool is_for_all = ready.size() >= pool_.thread_count();
  const Clock::time_point end = Clock::now() + (is_for_all ? kLongestRound : kIdleInterval);
  std::mutex mutex;
  std::atomic<size_t> taken = 0;
  pool_.run(std::min<size_t>(ready.size(), pool_.thread_count()), [&](size_t, unsigned thread) {
    std::unique_lock lock(mutex);
    while (!ready.empty()) {
      BufferReader& reader = *ready.top().second;
      ready.pop();
      lock.unlock();
      const size_t count = drain(reader, nullptr, thread);
      taken += count;
      if (Clock::now() > end) return;
      lock.lock();
      if (count > 0) offer(reader);
    }
  });
  return taken;
}

size_t Drainer::try_round(bool is_sweep) {
  if (paused_ || failed_ || recording_.was_stopped()) return 0;
  size_t taken = 0;
  last_progress_ = Clock::now();
  try {
    taken = is_sweep ? sweep() : drain_fullest();
  } catch (const std::exception& error) {
    give_up(error.what());
  }
  last_progress_ = Clock::time_point::max();
  return taken;
}

void Drainer::copy_until_stopped() {
  Clock::duration interval = kIdleInterval;
  Clock::time_point next_sweep = Clock::now();
  while (sleep_unless_stopped(interval)) {
    const std::lock_guard lock(copy_mutex_);
    const Clock::time_point start = Clock::now();
    const bool is_sweep = start >= next_sweep;
    const size_t taken = try_round(is_sweep);
    if (const Clock::time_point end = Clock::now(); is_sweep) {
      next_sweep = end + std::clamp<Clock::duration>((end - start) * kRestAfterSweep,
                                                     kShortestBetweenSweeps, kLongestBetweenSweeps);
    }
    interval = taken > 0 || is_sweep ? 0ms : kIdleInterval;
  }
}

bool Drainer::serve_waiting_warps() {
  const std::lock_guard lock(rescue_mutex_);
  try {
    return std::ranges::count_if(readers_, &BufferReader::serve_waiting_warps) > 0;
  } catch (const std::exception& error) {
    give_up(error.what());
    return false;
  }
}

void Drainer::rescue_until_stopped() {
  Clock::duration interval = kBlockedAfter;
  Clock::time_point last_flush = Clock::now();
  int intervals_full = 0;
  while (sleep_unless_stopped(interval)) {
    const Clock::time_point now = Clock::now();
    if (recording_.is_full()) failed_ = true;
    if (failed_) abandon();
    const bool is_blocked = paused_ || last_progress_.load() < now - kBlockedAfter;
    interval = is_blocked && serve_waiting_warps()
                   ? Clock::duration(kRescueInterval)
                   : std::min<Clock::duration>(interval * 2, kBlockedAfter);
    if (now - last_flush > kFlushInterval) {
      flush();
      intervals_full = was_full() ? intervals_full + 1 : 0;
      if (intervals_full == kIntervalsOfBacklog) warn_of_backlog();
      last_flush = now;
    }
  }
  abandon();
}

void Drainer::pause() {
  const std::lock_guard lock(copy_mutex_);
  // A kernel that is still running may never stop writing, so this ends once the rounds could have
  // emptied each buffer twice.
  const Buffer& largest = readers_.back().buffer();
  size_t rounds = kFewestRoundsAtPause + size_t{2} * largest.page_count() * largest.page_bytes /
                                             channel_.staging(0).size_bytes();
  while (try_round(true) > 0 && --rounds > 0) {
  }
  paused_ = true;
}

void Drainer::forget_tiers_from(uint32_t count) {
  const std::scoped_lock lock(copy_mutex_, rescue_mutex_);
  for (; readers_.size() > count * channel_.buffers(0).size(); readers_.pop_back())
    readers_.back().flush();
}

}  // namespace warpglass::collect
