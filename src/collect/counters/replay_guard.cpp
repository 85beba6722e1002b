#include "collect/counters/replay_guard.h"

#include <utility>

#include "cuda/more_driver.h"

namespace warpglass::collect {
namespace {

// What a copy reads matters only if it holds pointers, and a kernel's writes through those are
// seen.
CUdeviceptr target_of_copy(const CUDA_MEMCPY3D& copy) {
  const bool has_address =
      copy.dstMemoryType == CU_MEMORYTYPE_DEVICE || copy.dstMemoryType == CU_MEMORYTYPE_UNIFIED;
  if (!has_address || !region_at(copy.dstDevice))
    throw Unrestorable("its graph copies to the host or an array");
  return copy.dstDevice;
}

}  // namespace

ReplayGuard::ReplayGuard(Core& core) : core_(core) {
  try {
    cuda::more_driver();  // now, since looking functions up under a lock could hang
  } catch (const Error&) {
    // Each launch that needs it will have that as its loss.
  }
}

void ReplayGuard::on_other_call(const DriverCall& call) {
  if (!call.is_entering()) allocations_.after_call(call);
  if (can_change_memory(call.name)) core_.gate.pass(call.is_entering());
  if (call.is_entering()) allocations_.before_call(call);
}

void ReplayGuard::after_graph_call(const DriverCall& call) {
  CUgraphExec executable = call.executable();
  if (call.kind == CallKind::kGraphNodeChange) {
    if (const auto known = graphs_.find(executable); known != graphs_.end())
      known->second.note_change(call, core_.graphs.find(executable)->is_chain);
    return;
  }
  graphs_.erase(executable);
  if (call.kind != CallKind::kGraphEnd &&
      core_.solo.inspect(call.context(), core_.graphs.find(executable)).abilities.polls)
    graphs_.try_emplace(executable, call.graph());
}

// A kernel may leave the address of its module's variable where another module's kernel finds it.
void ReplayGuard::note_kernel(CUfunction function, const std::string& symbol) {
  try {
    variables_.beside(function, symbol);
  } catch (const Error&) {
    // The launch will fail too, or save() will.
  }
}

void ReplayGuard::note_abilities(const binary::KernelAbilities& abilities) {
  heap_is_used_ = heap_is_used_ || abilities.uses_heap;
}

std::unique_ptr<ReplayGuard::Hold> ReplayGuard::hold() {
  if (core_.is_late) throw Unrestorable(AllocationLog::kStartedLate);
  auto hold = std::make_unique<Hold>();
  hold->shut = core_.solo.hold_other_threads();
  return hold;
}

void ReplayGuard::add_kernel(CUfunction function, const format::capture::Launch& launch,
                             Snapshot::Roots& roots) {
  roots.add_arguments(launch);
  for (const auto& variable : variables_.beside(function, launch.symbol))
    roots.words.push_back(variable.address);
}

Snapshot::Roots ReplayGuard::roots_of(const DriverCall& call) {
  Snapshot::Roots roots{.callers_stack = reinterpret_cast<uint64_t>(call.data.functionParams)};
  if (call.kind == CallKind::kKernelLaunch) {
    const std::optional<LaunchCall> launch = call.kernel();
    if (!launch) throw Unrestorable("its call does not show its arguments");
    add_kernel(launch->function, stored_launch(*launch), roots);
    return roots;
  }
  const auto graph = graphs_.find(call.executable());
  if (graph == graphs_.end()) throw Unrestorable("it was put into a graph that had been made");
  if (!graph->second.obstacle().empty()) throw Unrestorable(graph->second.obstacle());
  for (const GraphSteps::Step& step : graph->second.steps()) {
    if (const auto* kernel = std::get_if<GraphSteps::Kernel>(&step.work))
      add_kernel(kernel->function, kernel->launch, roots);
    if (const auto* copy = std::get_if<CUDA_MEMCPY3D>(&step.work))
      roots.words.push_back(target_of_copy(*copy));
    if (const auto* memset = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&step.work))
      roots.words.push_back(memset->dst);
    if (std::holds_alternative<CUDA_HOST_NODE_PARAMS>(step.work))
      throw Unrestorable("its graph calls the host");
  }
  // Each word costs a question to the driver, and a graph's kernels share most.
  std::ranges::sort(roots.words);
  roots.words.erase(std::ranges::unique(roots.words).begin(), roots.words.end());
  return roots;
}

void ReplayGuard::save(Hold& hold, const DriverCall& call, const Launch& launch,
                       MemorySurvey& survey) {
  if (heap_is_used_)
    throw Unrestorable("the program's kernels call malloc, whose heap cannot be saved");
  if (launch.abilities.writes_surfaces)
    throw Unrestorable("it writes to a surface, which cannot be saved");
  const Snapshot::Roots roots = roots_of(call);
  hold.snapshot.emplace(allocations_.regions(roots.words), roots, survey);
}

void ReplayGuard::check_all_memory() {
  try {
    check_restorable(allocations_.regions());
  } catch (const Unrestorable& refusal) {
    throw Unrestorable(fmt::format("it is in a graph, so we must suppose that {}", refusal.what()));
  }
}

}  // namespace warpglass::collect
