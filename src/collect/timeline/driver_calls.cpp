#include "collect/timeline/driver_calls.h"

#include <utility>

#include "collect/core/clock.h"
#include "collect/core/guest.h"
#include "collect/timeline/trivial_calls.h"

namespace warpglass::collect::timeline {
namespace {

thread_local uint64_t call_start_ns = 0;  // 0 unless a call that is recorded has begun

}  // namespace

DriverCalls::DriverCalls(Core& core) {
  core.watch_if([](std::string_view name) { return !is_trivial_call(name); });
}

void DriverCalls::on_call(const DriverCall& call, bool is_recording) {
  if (open_calls != 1) return;
  if (call.is_entering()) {
    // Another part of the collector may watch a trivial one.
    const bool is_wanted = is_recording && (call.launches() || !is_trivial_call(call.name));
    call_start_ns = is_wanted ? now_ns() : 0;
  } else if (call_start_ns != 0 && is_recording) {
    const auto result = call.data.functionReturnValue != nullptr ? call.result() : CUDA_SUCCESS;
    const format::timeline::Call ended{
        std::exchange(call_start_ns, 0), now_ns(), 0, this_thread_id(), call.correlation(),
        static_cast<uint32_t>(result),   true};
    if (call.launches()) latest_launch_ = call.correlation();
    const std::lock_guard lock(mutex_);
    ended_.emplace_back(ended, call.name);
  }
}

std::vector<format::timeline::Call> DriverCalls::take(Names& names) {
  std::unique_lock lock(mutex_);
  auto ended = std::exchange(ended_, {});
  lock.unlock();
  std::vector<format::timeline::Call> calls;
  calls.reserve(ended.size());
  for (const auto& [call, name] : ended) calls.emplace_back(call).name = names.id_of(name);
  return calls;
}

}  // namespace warpglass::collect::timeline
