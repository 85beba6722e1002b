// Programs that start and end in awkward ways: guest_cases CASE [ARGUMENT].
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string_view>
#include <thread>

namespace {

constexpr int kHandlersStatus = 3;

// Nearly all of its time is within NVTX calls, so that is where the signal finds it.
void exit_within_nvtx_call() {
  std::signal(SIGALRM, [](int) { std::exit(kHandlersStatus); });  // NOLINT(bugprone-signal-handler)
  ualarm(5'000, 0);
  for (;;) {
    nvtxRangePushA("step");
    nvtxRangePop();
  }
}

int make_contexts_while_cupti_stops() {
  setenv("FAKE_CUPTI_STOPS", "1", 1);
  const auto make_context = [] {
    CUcontext context = nullptr;
    cuDevicePrimaryCtxRetain(&context, 0);
  };
  const std::jthread first(make_context);
  const std::jthread second(make_context);
  return 0;
}

int push_registered_wide_range() {
  const nvtxDomainHandle_t solver = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t event{.version = NVTX_VERSION, .size = sizeof event};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringW(solver, L"étape");
  nvtxDomainRangePushEx(solver, &event);
  nvtxDomainRangePop(solver);
  return 0;
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = count > 1 ? arguments[1] : "";
  if (name == "load_and_exit") setenv("PLUGIN_EXITS", "1", 1);
  if (name.starts_with("load")) return dlopen(arguments[2], RTLD_NOW) != nullptr ? 0 : 1;
  cuInit(0);
  if (name == "init") return 0;
  if (name == "list_libraries")
    return (std::cout << std::ifstream("/proc/self/maps").rdbuf()) ? 0 : 1;
  if (name == "cupti_stops") return make_contexts_while_cupti_stops();
  if (name == "exit_in_handler") exit_within_nvtx_call();
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, 0);
  if (name == "wide_range") return push_registered_wide_range();
  nvtxRangePushA("last step");
  nvtxRangePop();
  if (name == "terminate") std::raise(SIGTERM);
  _exit(kHandlersStatus);
}
