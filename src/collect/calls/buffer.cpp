#include "collect/calls/buffer.h"

#include <atomic>
#include <bit>

namespace warpglass::collect {
namespace {

// One 16-byte access, as the GPU makes one: two stores never show mixed.
using Whole = uint32_t __attribute__((vector_size(16), may_alias));

}  // namespace

void Buffer::publish(uint32_t ticket, const instrument::Grant& grant) const {
  std::atomic_thread_fence(std::memory_order_release);
  *reinterpret_cast<volatile Whole*>(&tickets[ticket % tickets.size()].grant) =
      std::bit_cast<Whole>(grant);
}

instrument::Receipt Buffer::receipt(uint32_t ticket) const {
  const Whole words =
      *reinterpret_cast<const volatile Whole*>(&tickets[ticket % tickets.size()].receipt);
  std::atomic_thread_fence(std::memory_order_acquire);
  return std::bit_cast<instrument::Receipt>(words);
}

void Buffer::abandon() const {
  for (uint32_t ticket = 0; ticket < page_count(); ++ticket) {
    publish(ticket, {pages, 0, page_bytes | instrument::Grant::kForAnyTicket});
  }
}

}  // namespace warpglass::collect
