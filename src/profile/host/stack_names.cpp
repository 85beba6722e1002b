#include "profile/host/stack_names.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"

namespace warpglass::profile::host {
namespace {

using Role = Function::Role;

constexpr size_t kMaxHostStacks = 50'000'000;
constexpr std::string_view kPreloadedLibrary = "libwarpglass_host.so";

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

Role role_of(std::string_view module, std::string_view name) {
  if (starts_with_any(module, {"libwarpglass_host", "libwarpglass_collect", "libcupti"})) {
    return Role::kWarpglass;
  }
  const bool is_api = name.size() > 4 && name.starts_with("cuda") && std::isupper(name[4] & 0x7f);
  if (is_api || name.starts_with("__cuda") ||
      starts_with_any(module, {"libcuda.so", "libcudart.so"})) {
    return Role::kCuda;
  }
  if (starts_with_any(
          module, {"libc.so", "libm.so", "libstdc++.so", "libgcc_s.so", "ld-linux", "[vdso]"}) ||
      starts_with_any(without_signature(name), {"std::", "__gnu_cxx::", "__gthread"})) {
    return Role::kSystem;
  }
  return Role::kProgram;
}

bool is_start_up(const Function& function) {
  if (!function.module.starts_with("libc.so")) return function.name == "_start";
  return !function.is_named() ||
         starts_with_any(function.name, {"__libc_start", "clone", "__clone", "start_thread"});
}

// Under Warpglass's frames, only a named function of the program is not part of Warpglass's work.
bool may_work_for_warpglass(const Function& function) {
  return function.role != Role::kProgram || !function.is_named() ||
         starts_with_any(function.module, {"libnvidia-", "libnvperf"});
}

}  // namespace

const Function* StackNames::function_in(uint32_t module, const std::string& symbol) {
  const std::string& file = modules_[module];
  if (module == format::host::kCutModule) return contexts_.function({"[cut stack]"});
  if (module == format::host::kUnknownModule) return contexts_.function({"[generated code]"});
  if (module == format::host::kCallModule) {
    return contexts_.function({symbol.empty() ? "[call]" : symbol, "", Role::kBlockingCall});
  }
  // The static runtime's own functions have hashes or numbers for names.
  if (starts_with_any(symbol, {"libcudart_static_", "__cudart"})) {
    return contexts_.function({"[CUDA runtime]", file, Role::kCuda});
  }
  // A dot starts the mark of a part or a copy, such as ".cold" or ".isra.0".
  std::string name = demangle(symbol.substr(0, symbol.find('.', 1)));
  const Role role = role_of(file, name);
  if (role == Role::kWarpglass) {
    return contexts_.function({"[Warpglass]", file == kPreloadedLibrary ? file : "", role});
  }
  if (name.empty()) name = file.starts_with('[') ? file : "[" + file + "]";
  return contexts_.function({std::move(name), file, role});
}

const std::vector<StackNames::Frame>& StackNames::frames_at(format::host::Location location) {
  std::vector<Frame>& frames = frames_[location];
  if (!frames.empty()) return frames;
  if (const auto symbol = symbols_.extract(location)) {
    for (const auto& [name, file, line] : symbol.mapped()) {
      frames.push_back({function_in(location.module, name), contexts_.file(file), line});
    }
  }
  if (frames.empty()) frames.push_back({function_in(location.module, "")});
  return frames;
}

void StackNames::enter(State& state, const Frame& frame, bool is_outermost) {
  const Function& function = *frame.function;
  const Function* const last = state.last.function;
  if (last == nullptr && !state.is_cut &&
      (is_start_up(function) || (is_outermost && !function.is_named()))) {
    return;
  }
  // nvcc's stubs say nothing that the kernel's name does not.
  if (starts_with_any(function.name,
                      {"__device_stub_", "__wrapper__device_stub_", "__cudaLaunchKernel_helper"}))
    return;
  // A large array in `main` hides nothing but the start-up code.
  if (function.name == "main" && state.is_cut) state = {};
  if (function.role == Role::kWarpglass) {
    if (state.in_collector) return;
    // The preloaded library's wrappers only pass a call on, so what they call is the program's.
    state.in_collector = function.module.empty();
    state.context =
        contexts_.add({state.resumed, contexts_.function({"[Warpglass]", "", Role::kWarpglass})});
    return;
  }
  if (state.in_collector && function.role == Role::kBlockingCall) {
    state.context = contexts_.add({state.context, &function});
    return;
  }
  if (state.in_collector && may_work_for_warpglass(function)) return;
  state.in_collector = false;
  if (&function != last || function.is_named()) {
    state.resumed = contexts_.add({state.resumed, &function, state.last.file, state.last.line});
  }
  state.context = state.resumed;
  if (!state.in_cuda || function.role == Role::kProgram) {
    state.launcher = state.context;
    state.in_cuda = function.role == Role::kCuda;
  }
  state.last = frame;
}

void StackNames::add(std::vector<format::host::Symbol> symbols) {
  for (auto& [location, frames] : symbols) symbols_[location] = std::move(frames);
}

void StackNames::add(const format::host::Definitions& definitions) {
  for (const std::string& path : definitions.modules) {
    modules_.push_back(path.substr(path.rfind('/') + 1));
  }
  for (const auto& [caller, location] : definitions.stacks) {
    if (caller >= stacks_.size() || location.module >= modules_.size()) {
      fail("a host stack refers to something that is not defined");
    }
    if (stacks_.size() > kMaxHostStacks) fail("it has more than {} host stacks", kMaxHostStacks);
    State state = stacks_[caller];
    state.is_cut |= location.module == format::host::kCutModule;
    for (const Frame& frame : frames_at(location)) enter(state, frame, caller == 0);
    stacks_.push_back(state);
  }
}

const StackNames::Named& StackNames::operator[](uint32_t stack) const {
  if (stack >= stacks_.size()) fail("a host event has a stack that is not defined");
  return stacks_[stack];
}

}  // namespace warpglass::profile::host
