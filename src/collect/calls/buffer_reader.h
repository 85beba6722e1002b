#pragma once

#include <deque>
#include <mutex>

#include "collect/calls/buffer.h"
#include "collect/calls/event_packer.h"

namespace warpglass::collect {

// The host's end of one buffer. It grants pages to the streams, and takes each record once and in
// its stream's order, from a copy of its page or from the mailbox. Safe to share between threads.
class BufferReader {
 public:
  // A page that is worth copying, as it was when unread() named it.
  struct Unread {
    uint32_t page;
    uint32_t ticket;
    bool is_closed;  // its stream has gone on to another
  };

  // Grants all pages.
  BufferReader(const Buffer& buffer, EventPacker packer);

  [[nodiscard]] const Buffer& buffer() const { return buffer_; }

  // Reads the new receipts, and gives the size of the closed pages.
  size_t closed_bytes();
  [[nodiscard]] bool has_open_pages();
  // The oldest closed pages, up to that many. With `streams`, also the open ones before the next
  // closed one that may have new records. They mostly come in the order of their addresses.
  std::vector<Unread> unread(size_t most_closed, const instrument::StreamTable* streams);
  // Returns how many words it took.
  size_t take(const Unread& unread, std::span<const instrument::PageWord> copy);
  // After take(): grants the pages that have become free.
  void grant_free_pages();

  // For when nothing can be copied: has the warps that wait send the oldest pages themselves.
  // Returns whether any is doing so.
  bool serve_waiting_warps();
  // Whether a warp has had to wait since the last call.
  bool was_full();

  void flush();
  // Takes no more, and lets no warp wait again.
  void abandon();

 private:
  struct Page {
    enum class State : uint8_t { kFree, kGranted, kOpen, kClosed, kInMail };
    State state = State::kFree;
    uint32_t stream = 0;
    uint32_t ticket = 0;
    uint32_t ordinal = 0;  // in its stream
    uint32_t taken = 0;    // words
    uint32_t used = 0;     // words, once it is closed
    uint64_t opened_ns = 0;
  };
  struct Stream {
    uint32_t page = 0;  // the open one
    uint32_t pages_opened = 0;
    uint32_t pages_read = 0;
  };

  void read_receipts();
  void open(uint32_t page, const instrument::Receipt& receipt);
  size_t take_rest(Page& page, std::span<const instrument::PageWord> words);
  void grant(uint32_t page, uint32_t flags);
  void grant_in_turn();
  void forget_read_pages();
  [[nodiscard]] uint32_t wanted_ticket() const;

  const Buffer buffer_;
  std::mutex mutex_;
  EventPacker packer_;
  std::vector<Page> pages_;
  std::array<Stream, instrument::kStreams> streams_{};
  std::deque<uint32_t> granted_;  // pages, by ticket from next_receipt_ on
  std::deque<uint32_t> in_use_;   // the open and closed pages, by ticket
  uint32_t next_receipt_ = buffer_.first_ticket();
  uint32_t next_candidate_ = 0;  // the page to be granted next, if it is free
  uint32_t free_pages_ = buffer_.page_count();
  uint32_t closed_pages_ = 0;
  uint32_t known_wanted_ticket_ = wanted_ticket();
  uint32_t flags_of_grants_ = 0;
  bool is_abandoned_ = false;
};

}  // namespace warpglass::collect
