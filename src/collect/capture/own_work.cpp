#include "collect/capture/own_work.h"

#include <unistd.h>

#include <algorithm>

#include "collect/core/clock.h"

namespace warpglass::collect {

OwnWork::Scope::Scope(OwnWork& work, Side side) : work_(work) {
  const std::lock_guard lock(work_.mutex_);
  work_.stretches_.push_back(
      {.start_ns = now_ns(), .thread = static_cast<uint32_t>(gettid()), .side = side});
}

OwnWork::Scope::~Scope() {
  const std::lock_guard lock(work_.mutex_);
  Stretch& stretch = work_.stretches_.back();
  stretch.end_ns = now_ns();
  work_.unwritten_.push_back(
      {.start_ns = stretch.start_ns, .end_ns = stretch.end_ns, .thread = stretch.thread});
}

void OwnWork::add_stream(uint32_t stream) {
  const std::lock_guard lock(mutex_);
  streams_.insert(stream);
}

void OwnWork::charge_since(uint64_t start_ns) {
  const std::lock_guard lock(mutex_);
  unwritten_.push_back(
      {.start_ns = start_ns, .end_ns = now_ns(), .thread = static_cast<uint32_t>(gettid())});
}

const OwnWork::Stretch* OwnWork::stretch_at(uint64_t time_ns) const {
  const auto found = std::ranges::lower_bound(stretches_, time_ns, {}, &Stretch::end_ns);
  return found != stretches_.end() && found->start_ns <= time_ns ? &*found : nullptr;
}

// The program's call keeps only what lies between our work at its start and at its end.
void OwnWork::take_out_of(format::timeline::Call& call) const {
  for (auto each = std::ranges::lower_bound(stretches_, call.start_ns, {}, &Stretch::start_ns);
       each != stretches_.end() && each->end_ns <= call.end_ns; ++each) {
    if (each->thread != call.thread) continue;
    if (each->side == Side::kStart) call.start_ns = each->end_ns;
    if (each->side == Side::kEnd) call.end_ns = each->start_ns;
  }
}

void OwnWork::edit(format::timeline::Batch& batch) {
  const std::lock_guard lock(mutex_);
  const auto is_on_our_stream = [&](const auto& work) { return streams_.contains(work.stream); };
  std::erase_if(batch.kernels, is_on_our_stream);
  std::erase_if(batch.copies, is_on_our_stream);
  std::erase_if(batch.memsets, is_on_our_stream);
  const auto is_ours = [&](const auto& record) {
    const Stretch* const stretch = stretch_at(record.start_ns);
    return stretch != nullptr && stretch->thread == record.thread;
  };
  std::erase_if(batch.calls, is_ours);
  std::erase_if(batch.overheads, is_ours);
  // Other threads cannot allocate meanwhile.
  std::erase_if(batch.allocations, [&](const auto& each) { return stretch_at(each.time_ns); });
  for (format::timeline::Call& call : batch.calls) take_out_of(call);
  batch.overheads.insert(batch.overheads.end(), unwritten_.begin(), unwritten_.end());
  unwritten_.clear();
}

}  // namespace warpglass::collect
