#include "collect/core/waiting_kernels.h"

#include <fmt/format.h>

#include "base/names.h"
#include "collect/core/call_parameters.h"
#include "cuda/driver.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::seconds kLongestPollingLaunch{3};
constexpr std::chrono::milliseconds kLeastPatience{20};

}  // namespace

bool EarlierWork::ends_in_time(CUcontext context) {
  if (!may_wait_) return true;
  may_wait_ =
      !cuda::finishes_within(context, has_outlasted_ ? std::chrono::milliseconds(1) : patience_);
  // A program that waits so in each step must not lose seconds in each.
  if (may_wait_ && !has_outlasted_) patience_ = std::max(patience_ / 2, kLeastPatience);
  has_outlasted_ = may_wait_;
  return !may_wait_;
}

bool EarlierWork::latest_ends_in_time(CUcontext context) {
  may_wait_ = has_outlasted_ = !cuda::finishes_within(context, kLongestPollingLaunch);
  return !may_wait_;
}

bool makes_stream_wait(std::string_view call) {
  return is_call_among(call, {"cuStreamWaitValue", "cuStreamBatchMemOp", "cuLaunchHostFunc",
                              "cuStreamAddCallback", "cuWaitExternalSemaphores"});
}

LaunchAbilities abilities_of(const GraphKernels& kernels, LoadedKernels& loaded) {
  LaunchAbilities all;
  for (const std::string& symbol : kernels.symbols) {
    const auto abilities =
        loaded.abilities(symbol).value_or(binary::KernelAbilities{.polls = true});
    all.add(abilities);
    if (abilities.polls) all.polling.push_back(symbol);
    all.may_wait = all.may_wait || abilities.polls || is_communication_kernel(symbol);
  }
  // Such a function may wait for a lock that the launching thread holds.
  if (kernels.calls_host && !all.polls) {
    all.polling = kernels.symbols;
    all.why_it_may_wait = "is in a graph that calls the host";
  }
  all.may_wait =
      all.may_wait || kernels.waits_for_signal || kernels.calls_host || !kernels.complete;
  return all;
}

std::string WaitingKernels::add(const std::vector<std::string>& symbols,
                                std::string_view why_it_may_wait) {
  for (const std::string& symbol : symbols) {
    causes_[symbol] = fmt::format(
        "it {} and did not end within {} s alone, so it may wait for other work. "
        "`record --counters=live` measures kernels that run together",
        why_it_may_wait, kLongestPollingLaunch.count());
  }
  return obstacle_to(symbols);
}

std::string WaitingKernels::obstacle_to(const std::vector<std::string>& symbols) const {
  const char* const subject =
      symbols.size() == 1 ? "" : "its graph has a kernel that is left out: ";
  for (const std::string& symbol : symbols) {
    if (is_communication_kernel(symbol)) {
      return fmt::format(
          "{}the kernels of NCCL and NVSHMEM wait for other GPUs, so they cannot run alone",
          subject);
    }
    if (causes_.contains(symbol)) return subject + causes_.at(symbol);
  }
  return "";
}

}  // namespace warpglass::collect
