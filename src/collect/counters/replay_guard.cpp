#include "collect/counters/replay_guard.h"

#include <utility>

#include "cuda/more_driver.h"

namespace warpglass::collect {
namespace {

bool can_change_memory(std::string_view name) {
  return is_call_among(name, {"cuMem", "cuIpc", "cuMulticast", "cuGraphics", "cuPointerSet",
                              "cuStreamWrite", "cuStreamBatch", "cuStreamAddCallback", "cuLaunch",
                              "cuModuleUnload", "cuLibraryUnload"});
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
      known->second.note_change(call);
    return;
  }
  graphs_.erase(executable);
  if (call.kind != CallKind::kGraphEnd &&
      core_.solo.inspect(call.context(), core_.graphs.find(executable)).abilities.polls)
    graphs_.try_emplace(executable, call.graph());
}

const std::vector<CUdeviceptr>& ReplayGuard::variables_of(CUfunction function,
                                                          const std::string& symbol) {
  if (std::exchange(removals_, core_.code.removals()) != core_.code.removals()) variables_.clear();
  CUmodule module = nullptr;
  cuda::check(cuda::driver().cuFuncGetModule(&module, function), "find its module");
  if (const auto known = variables_.find(module); known != variables_.end()) return known->second;
  const auto names = core_.code.variables_beside(symbol);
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
void ReplayGuard::note_kernel(CUfunction function, const std::string& symbol) {
  try {
    function = loaded_function(function);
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
  if (core_.is_late) throw Unrestorable(AllocationLog::kStartedLate);
  auto hold = std::make_unique<Hold>();
  hold->shut = core_.solo.hold_other_threads();
  return hold;
}

Snapshot::Roots ReplayGuard::roots_of(const DriverCall& call) {
  Snapshot::Roots roots{.callers_stack = reinterpret_cast<uint64_t>(call.data.functionParams)};
  const auto append = [](const auto& more, std::vector<uint64_t>& to) {
    to.insert(to.end(), more.begin(), more.end());
  };
  if (call.kind == CallKind::kKernelLaunch) {
    const std::optional<LaunchCall> launch = call.kernel();
    if (!launch) throw Unrestorable("its call does not show its arguments");
    roots.add_arguments(*launch);
    append(variables_of(loaded_function(launch->function), std::string(call.symbol())),
           roots.words);
    return roots;
  }
  const auto graph = graphs_.find(call.executable());
  if (graph == graphs_.end()) throw Unrestorable("it was put into a graph that had been made");
  for (const auto& [handle, node] : graph->second.nodes()) {
    append(node.roots.words, roots.words);
    append(node.roots.pointers, roots.pointers);
    if (const char* symbol = node.function != nullptr ? symbol_of_kernel(node.function) : nullptr)
      append(variables_of(loaded_function(node.function), symbol), roots.words);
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
