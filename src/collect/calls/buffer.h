#pragma once

#include <algorithm>
#include <span>

#include "instrument/calls/channel_layout.h"

namespace warpglass::collect {

// The memory of one SM's buffer: see instrument/calls/channel_layout.h.
struct Buffer {
  uint64_t streams = 0;  // these two are addresses on the GPU
  uint64_t pages = 0;
  uint32_t page_bytes = 0;
  bool may_have_brief_records = false;
  instrument::HostSide* host_side = nullptr;
  std::span<instrument::Ticket> tickets;  // one for each page

  [[nodiscard]] uint32_t page_count() const { return static_cast<uint32_t>(tickets.size()); }
  [[nodiscard]] uint64_t address_of(uint32_t page) const {
    return pages + uint64_t{page} * page_bytes;
  }
  // Not 0, so that zeroed memory holds neither a grant nor a receipt.
  [[nodiscard]] uint32_t first_ticket() const { return page_count(); }

  // The GPU may be reading or writing meanwhile.
  void publish(uint32_t ticket, const instrument::Grant& grant) const;
  [[nodiscard]] instrument::Receipt receipt(uint32_t ticket) const;
  // From now on, every warp that needs a page gets the first one at once.
  void abandon() const;
};

}  // namespace warpglass::collect
