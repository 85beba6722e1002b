#include "collect/calls/buffer_reader.h"

#include <atomic>
#include <utility>

#include "base/error.h"

namespace warpglass::collect {
namespace {

using instrument::kWordsInRecord;
using instrument::PageWord;

// In an open page, whose old words are earlier times or have been cleared.
size_t end_of_new_records(std::span<const PageWord> words, size_t end, uint64_t opened_ns) {
  while (end < words.size() && words[end] >= opened_ns) {
    if (instrument::is_brief(words[end])) {
      ++end;
      continue;
    }
    const bool came_in_halves = end % kWordsInRecord != 0;
    if (came_in_halves && (end + 1 == words.size() || words[end + 1] == 0)) break;
    end += kWordsInRecord;
  }
  return end;
}

}  // namespace

BufferReader::BufferReader(const Buffer& buffer, EventPacker packer)
    : buffer_(buffer), packer_(std::move(packer)), pages_(buffer.page_count()) {
  grant_free_pages();
  // The first round of pages is still zeroed.
  if (buffer.may_have_brief_records) flags_of_grants_ = instrument::Grant::kClearFirst;
}

uint32_t BufferReader::wanted_ticket() const {
  return std::atomic_ref(buffer_.host_side->wanted_ticket).load();
}

void BufferReader::grant(uint32_t page, uint32_t flags) {
  const auto ticket = static_cast<uint32_t>(next_receipt_ + granted_.size());
  granted_.push_back(page);
  buffer_.publish(
      ticket, {buffer_.address_of(page), ticket, buffer_.page_bytes | flags_of_grants_ | flags});
}

void BufferReader::grant_free_pages() {
  const std::lock_guard lock(mutex_);
  grant_in_turn();
}

// Pages go round in the order of their addresses, so that a few large copies fetch them. The round
// waits for a closed page, unless that would keep an eighth of the buffer idle.
void BufferReader::grant_in_turn() {
  forget_read_pages();
  while (free_pages_ > 0 && !is_abandoned_) {
    Page& page = pages_[next_candidate_];
    if (page.state == Page::State::kFree) {
      page.state = Page::State::kGranted;
      --free_pages_;
      grant(next_candidate_, 0);
    } else if (page.state == Page::State::kGranted ||
               (page.state != Page::State::kOpen && free_pages_ < pages_.size() / 8)) {
      return;
    }
    next_candidate_ = (next_candidate_ + 1) % buffer_.page_count();
  }
}

// They are all near the front, behind open pages at most.
void BufferReader::forget_read_pages() {
  size_t left = in_use_.size() + granted_.size() + free_pages_ - pages_.size();
  for (auto at = in_use_.begin(); left > 0;) {
    const Page::State state = pages_[*at].state;
    if (state == Page::State::kOpen || state == Page::State::kClosed) {
      ++at;
    } else {
      at = in_use_.erase(at);
      --left;
    }
  }
}

void BufferReader::read_receipts() {
  while (!granted_.empty() && !is_abandoned_) {
    const instrument::Receipt receipt = buffer_.receipt(next_receipt_);
    if (receipt.ticket != next_receipt_) return;
    if (Page& page = pages_[granted_.front()]; page.state == Page::State::kInMail) {
      const uint32_t at = receipt.ticket * buffer_.page_bytes % instrument::kMailboxBytes;
      take_rest(page,
                std::span(buffer_.host_side->mailbox).subspan(at / sizeof(PageWord), page.used));
      ++streams_[page.stream].pages_read;
    }
    open(granted_.front(), receipt);
    granted_.pop_front();
    ++next_receipt_;
  }
}

void BufferReader::open(uint32_t page, const instrument::Receipt& receipt) {
  const auto index = static_cast<uint32_t>(
      receipt.cursor_and_stream % sizeof(instrument::StreamTable) / sizeof(instrument::Stream));
  Stream& stream = streams_.at(index);
  if (stream.pages_opened > 0) {
    Page& left = pages_[stream.page];
    const auto bytes =
        static_cast<uint16_t>((receipt.cursor_and_stream >> 16) - buffer_.address_of(stream.page));
    left.state = Page::State::kClosed;
    left.used = bytes / sizeof(PageWord);
    if (bytes > buffer_.page_bytes || left.used < left.taken)
      fail("a trace buffer was overwritten");
    ++closed_pages_;
  }
  stream.page = page;
  pages_[page] = {.state = Page::State::kOpen,
                  .stream = index,
                  .ticket = receipt.ticket,
                  .ordinal = stream.pages_opened++,
                  .opened_ns = receipt.time_ns};
  in_use_.push_back(page);
}

size_t BufferReader::closed_bytes() {
  const std::lock_guard lock(mutex_);
  read_receipts();
  return size_t{closed_pages_} * buffer_.page_bytes;
}

bool BufferReader::has_open_pages() {
  const std::lock_guard lock(mutex_);
  read_receipts();
  return !in_use_.empty();
}

std::vector<BufferReader::Unread> BufferReader::unread(size_t most_closed,
                                                       const instrument::StreamTable* streams) {
  const std::lock_guard lock(mutex_);
  read_receipts();
  std::vector<Unread> found;
  for (const uint32_t index : in_use_) {
    const Page& page = pages_[index];
    if (page.state == Page::State::kClosed) {
      if (most_closed-- == 0) break;
      found.push_back({index, page.ticket, true});
    } else if (streams != nullptr && page.state == Page::State::kOpen) {
      const instrument::Stream& stream = streams->streams[page.stream];
      const uint64_t taken_end = buffer_.address_of(index) + page.taken * sizeof(PageWord);
      if (stream.claims != 0 || stream.cursor != taken_end)
        found.push_back({index, page.ticket, false});
    }
  }
  return found;
}

size_t BufferReader::take_rest(Page& page, std::span<const PageWord> words) {
  const size_t count = packer_.add(page.stream, words.subspan(page.taken));
  page.taken += static_cast<uint32_t>(count);
  return count;
}

size_t BufferReader::take(const Unread& unread, std::span<const PageWord> copy) {
  const std::lock_guard lock(mutex_);
  Page& page = pages_[unread.page];
  // While the copy was held up, a warp may have been asked to send this page or an earlier one.
  const bool is_still_there = page.ticket == unread.ticket && (page.state == Page::State::kOpen ||
                                                               page.state == Page::State::kClosed);
  if (is_abandoned_ || !is_still_there || page.ordinal != streams_[page.stream].pages_read)
    return 0;
  if (!unread.is_closed) {
    const size_t known = std::max(page.taken, kWordsInRecord);
    return take_rest(page, copy.first(end_of_new_records(copy, known, page.opened_ns)));
  }
  const size_t count = take_rest(page, copy.first(page.used));
  ++streams_[page.stream].pages_read;
  page.state = Page::State::kFree;
  --closed_pages_;
  ++free_pages_;
  return count;
}

bool BufferReader::serve_waiting_warps() {
  const std::lock_guard lock(mutex_);
  read_receipts();
  // Only a ticket that has been drawn is sure to be answered soon.
  const auto drawn = static_cast<int32_t>(wanted_ticket() + 1 - next_receipt_);
  if (is_abandoned_ || drawn <= 0 || drawn > int64_t{buffer_.page_count()} + instrument::kStreams)
    return false;
  grant_in_turn();
  const size_t most = std::min<size_t>(drawn, instrument::kMailboxBytes / buffer_.page_bytes);
  for (auto at = in_use_.begin(); at != in_use_.end() && granted_.size() < most;) {
    if (pages_[*at].state != Page::State::kClosed) {
      ++at;
      continue;
    }
    pages_[*at].state = Page::State::kInMail;
    --closed_pages_;
    grant(*at, instrument::Grant::kSendFirst);
    at = in_use_.erase(at);
  }
  return true;
}

bool BufferReader::was_full() {
  const std::lock_guard lock(mutex_);
  const uint32_t wanted = wanted_ticket();
  return std::exchange(known_wanted_ticket_, wanted) != wanted;
}

void BufferReader::flush() {
  const std::lock_guard lock(mutex_);
  packer_.flush();
}

void BufferReader::abandon() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_abandoned_, true)) buffer_.abandon();
}

}  // namespace warpglass::collect
