// What the kernels of tests/collect/core/program/kernels.cu do.
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "fake.h"
#include "instrument/calls/channel_layout.h"

namespace fake {
namespace {

using namespace warpglass::instrument;

std::atomic<bool> flag_is_set = false;
std::atomic<bool> kernel_waits = false;
std::atomic<bool> has_faulted = false;

// As the entry probe does for a launch's first warp. Only one kernel may have probes.
void enter_traced_kernel(Control& control, unsigned blocks) {
  constexpr uint32_t kEntrySite = 1;
  const LaunchChoice& choice = control.launch_choice;
  const uint32_t number = ++control.launches;
  if ((*reinterpret_cast<uint32_t*>(choice.counter))++ - choice.skip >= choice.count) return;
  auto& table = *reinterpret_cast<StreamTable*>(control.streams_of_sm[0]);
  Stream& stream = table.streams[0];
  const uint64_t now = number;
  if (stream.end - static_cast<uint32_t>(stream.cursor) < sizeof(WarpStart)) {
    const uint32_t ticket = table.next_ticket++;
    Ticket& entry =
        reinterpret_cast<Ticket*>(table.host_side + sizeof(HostSide))[ticket & table.ticket_mask];
    const uint64_t page = entry.grant.page;
    *reinterpret_cast<Record*>(page) = {now};
    entry.receipt = {
        now, 0, static_cast<uint32_t>(stream.cursor << 16 | (control.streams_of_sm[0] & 0xffff))};
    std::atomic_ref(entry.receipt.ticket) = ticket;
    stream.cursor = page + sizeof(Record);
    stream.end = static_cast<uint32_t>(page) + (entry.grant.bytes_and_flags & Grant::kBytesMask);
  }
  *reinterpret_cast<WarpStart*>(stream.cursor) = {{now, kWarpStartFlag | 1 << 16, 1 << 16 | 1},
                                                  {now, number, 0},
                                                  {now, number, 0},
                                                  {now, blocks, 1 << 16 | 1},
                                                  {now, kEntrySite, 1}};
  std::atomic_ref(stream.cursor) += sizeof(WarpStart);
}

}  // namespace

bool is_gpu_idle() { return !kernel_waits; }

void run_kernel(const KernelStart& start) {
  require_current(start.function->module->context, "a kernel");
  const bool is_held_up = record_kernel(start);
  if (start.node != nullptr && !start.node->is_enabled) return;
  const std::string& name = start.function->name;
  auto& variables = start.function->module->variables;
  if (name == "step" && variables.contains(kControlVariable)) {
    if (auto* const control = reinterpret_cast<Control*>(variables[kControlVariable][0]))
      enter_traced_kernel(*control, start.blocks);
  }
  if (!compute(start)) has_faulted = true;
  if (name == "set_flag") flag_is_set = start.blocks == 1;
  kernel_waits = !flag_is_set && (kernel_waits || name == "await_flag");
  if (kernel_waits && is_held_up) cuCtxSynchronize();
  if (const char* blocks = std::getenv("FAKE_SIGNAL_IN_LAUNCH")) {
    if (std::to_string(start.blocks) != blocks) return;
    std::raise(SIGTERM);
    usleep(50'000);  // so that the thread that saves gets there first
  }
}

}  // namespace fake

// The test programs have one thread, so nobody else could set the flag.
CUresult cuCtxSynchronize() {
  if (fake::has_faulted) return CUDA_ERROR_ILLEGAL_ADDRESS;
  if (fake::is_gpu_idle()) return CUDA_SUCCESS;
  std::fputs("a real GPU would hang here\n", stderr);
  std::raise(SIGKILL);
  return CUDA_ERROR_UNKNOWN;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
CUresult cuEventQuery(CUevent /*event*/) {
  return fake::is_gpu_idle() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
