// OpenMP's tool interface, OMPT.
#include <cstdint>

#include "collect/directives/regions.h"
#include "cuda/loaded_objects.h"

namespace warpglass::collect::directives {
namespace {

void on_target(unsigned kind, int endpoint, int /*device*/, void* /*task*/, uint64_t /*id*/,
               const void* return_address) {
  constexpr unsigned kNowait = 8;
  constexpr int kBegins = 1;
  constexpr int kEnds = 2;
  const unsigned index = (kind & ~kNowait) - 1;
  if (index >= kTargetDirectives.size()) return;
  if ((endpoint & kBegins) != 0)
    begin_region("OpenMP", kTargetDirectives[index], place_of_call(return_address));
  if ((endpoint & kEnds) != 0) end_region("OpenMP");
}

int initialize_tool(void* (*look_up)(const char* name)) {
  constexpr int kTargetCallback = 8;
  auto* const set_callback = reinterpret_cast<int (*)(int, void*)>(look_up("ompt_set_callback"));
  if (set_callback == nullptr) return 0;
  set_callback(kTargetCallback, reinterpret_cast<void*>(&on_target));
  return 1;
}

}  // namespace

void* start_openmp_tool() {
  // As the standard's ompt_start_tool_result_t.
  static struct {
    decltype(&initialize_tool) initialize = &initialize_tool;
    void (*finalize)() = [] {};
    uint64_t data = 0;
  } tool;
  // Any tool slows the runtime down, so a program that has only threads gets none.
  bool offloads = false;
  cuda::visit_loaded_objects([&](const cuda::LoadedObject& object) {
    offloads = offloads || object.soname().starts_with("libomptarget");
  });
  return offloads ? &tool : nullptr;
}

}  // namespace warpglass::collect::directives
