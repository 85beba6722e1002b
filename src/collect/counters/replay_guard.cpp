#include "collect/counters/replay_guard.h"

#include "collect/core/call_parameters.h"
#include "cuda/more_driver.h"

namespace warpglass::collect {
namespace {

constexpr std::chrono::seconds kLongestOtherCall{2};

// Calls may nest, and the one in which the driver loaded us ends without having begun.
thread_local unsigned gated_calls = 0;

bool can_change_memory(std::string_view name) {
  return is_call_among(name, {"cuMem", "cuIpc", "cuMulticast", "cuGraphics", "cuPointerSet",
                              "cuStreamWrite", "cuStreamBatch", "cuStreamAddCallback", "cuLaunch",
                              "cuModuleUnload", "cuLibraryUnload"});
}

}  // namespace

ReplayGuard::ReplayGuard(LoadedKernels& kernels) : kernels_(kernels) {
  try {
    cuda::more_driver();  // now, since looking functions up under a lock could hang
  } catch (const Error&) {
    // Each launch that needs it will have that as its loss.
  }
}

void ReplayGuard::on_call(const CUpti_CallbackData& call) {
  const bool is_gated = can_change_memory(call.functionName) && !gate_.is_shut_by_this_thread();
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (is_gated && gated_calls++ == 0) gate_.enter();
    return allocations_.before_call(call);
  }
  if (call.functionReturnValue != nullptr) allocations_.after_call(call);
  if (!is_gated || gated_calls == 0) return;
  if (--gated_calls == 0) gate_.leave();
}

const std::vector<CUdeviceptr>& ReplayGuard::variables_of(CUfunction function,
                                                          const std::string& symbol) {
  if (std::exchange(removals_, kernels_.removals()) != kernels_.removals()) variables_.clear();
  CUmodule module = nullptr;
  cuda::check(cuda::driver().cuFuncGetModule(&module, function), "find its module");
  if (const auto known = variables_.find(module); known != variables_.end()) return known->second;
  const auto names = kernels_.variables_beside(symbol);
  if (!names) throw Unrestorable("the driver did not show its code");
  std::vector<CUdeviceptr>& addresses = variables_[module];
  for (const std::string& name : *names) {
    CUdeviceptr address = 0;
    // Some are of another module that has a kernel of this name.
    if (cuda::driver().cuModuleGetGlobal(&address, nullptr, module, name.c_str()) != CUDA_SUCCESS)
      continue;
    addresses.push_back(address);
    allocations_.add(address);
  }
  return addresses;
}

// A kernel may leave the address of its module's variable where another module's kernel finds it.
void ReplayGuard::note_kernel(const LaunchCall& launch, const std::string& symbol) {
  try {
    CUfunction function = loaded_function(launch.function);
    int registers = 0;  // asking for them loads the code
    cuda::driver().cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    variables_of(function, symbol);
  } catch (const Error&) {
    // The launch will fail too, or save() will.
  }
}

void ReplayGuard::note_abilities(const binary::KernelAbilities& abilities) {
  heap_is_used_ = heap_is_used_ || abilities.uses_heap;
}

std::unique_ptr<ReplayGuard::Hold> ReplayGuard::hold() {
  auto hold = std::make_unique<Hold>(gate_);
  if (!hold->shut.empties_within(kLongestOtherCall)) {
    throw Unrestorable("another thread's call, which may change GPU memory, did not end");
  }
  return hold;
}

void ReplayGuard::save(Hold& hold, const LaunchCall& launch, const std::string& symbol,
                       const binary::KernelAbilities& abilities, MemorySurvey& survey,
                       const void* stack) {
  CUfunction function = loaded_function(launch.function);
  const Bytes arguments = packed_arguments(launch, function);
  Snapshot::Roots roots{.pointers = pointer_sized_arguments(arguments, function),
                        .callers_stack = reinterpret_cast<uint64_t>(stack)};
  for (size_t at = 0; at + sizeof(uint64_t) <= arguments.size(); at += sizeof(uint64_t)) {
    roots.words.push_back(load<uint64_t>(arguments, at));
  }
  std::ranges::copy(variables_of(function, symbol), std::back_inserter(roots.words));
  std::vector<Region> regions = allocations_.regions(roots.words);
  // What it can reach matters even if these refuse, so they come last.
  hold.snapshot.emplace(std::move(regions), roots, survey);
  if (heap_is_used_)
    throw Unrestorable("the program's kernels call malloc, whose heap cannot be saved");
  if (abilities.writes_surfaces)
    throw Unrestorable("it writes to a surface, which cannot be saved");
}

void ReplayGuard::check_all_memory() {
  try {
    check_restorable(allocations_.regions());
  } catch (const Unrestorable& refusal) {
    throw Unrestorable(fmt::format("it is in a graph, so we must suppose that {}", refusal.what()));
  }
}

}  // namespace warpglass::collect
