#include "collect/python/pytorch.h"

#include <dlfcn.h>

#include <memory>

#include "base/error.h"
#include "collect/core/clock.h"
#include "collect/core/nvtx_log.h"
#include "collect/python/forward_frames.h"
#include "collect/python/module_names.h"
#include "collect/python/operator_inputs.h"
#include "collect/python/thread_stack.h"
#include "cuda/loaded_objects.h"

namespace warpglass::collect::python {
namespace {

// at::RecordFunctionCallback. The first function could give an object for the second.
struct TorchCallback {
  enum Scope : uint8_t { kOperator = 0, kBackward = 1, kUser = 7 };
  using Note = std::unique_ptr<char>;

  Note (*on_start)(const TorchRecord*) = nullptr;
  void (*on_end)(const TorchRecord*, void*) = nullptr;
  double probability = 1;
  std::array<bool, 10> scopes{};
  bool needs_inputs = false;
  bool needs_outputs = false;
  bool needs_ids = false;
};

template <typename Function>
void find_in_torch(const char* library, const char* symbol, Function*& function) {
  void* const opened = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
  function = reinterpret_cast<Function*>(opened != nullptr ? dlsym(opened, symbol) : nullptr);
  if (function == nullptr) fail("its {} has no {}", library, symbol);
}

constexpr const char* kReportMemory = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";

struct Torch {
  Torch(const TorchLayout& layout, const char* types) : inputs(layout, types) {
    constexpr const char* kLibrary = "libtorch_cpu.so";
    find_in_torch(kLibrary, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", add_callback);
    find_in_torch(kLibrary, "_ZN2at14removeCallbackEm", remove_callback);
    find_in_torch(kLibrary, "_ZNK2at14RecordFunction4nameEv", name_of);
    find_in_torch(kLibrary, "_ZN2at14RecordFunction15currentThreadIdEv", thread_number);
    find_in_torch(kLibrary, "_ZN2at15sequence_number4peekEv", next_sequence);
    find_in_torch("libc10.so", kReportMemory, report_memory);
  }

  uint64_t add(TorchCallback callback, TorchCallback::Scope scope) const {
    callback.scopes[scope] = true;
    callback.needs_inputs = scope == TorchCallback::kOperator;
    return add_callback(callback);
  }

  uint64_t (*add_callback)(TorchCallback) = nullptr;
  void (*remove_callback)(uint64_t) = nullptr;
  const char* (*name_of)(const TorchRecord*) = nullptr;
  uint64_t (*thread_number)() = nullptr;
  uint64_t (*next_sequence)() = nullptr;
  void (*report_memory)(void*, int64_t, size_t, size_t, uint16_t) = nullptr;

  OperatorInputs inputs;
  ForwardFrames forward;
  std::vector<uint64_t> callbacks;
  std::unordered_map<const TorchRecord*, uint64_t> ranges;  // under the program's mutex
};

Torch* torch = nullptr;  // never destroyed
bool is_torch_known = false;

// Nearly half of all calls are of these. What they do launch, they launch through another.
bool launches_nothing(std::string_view name) {
  constexpr std::string_view kSpace = "aten::";
  static constexpr auto kIdle = std::to_array<std::string_view>(
      {"t", "view", "alias", "slice", "detach", "expand", "narrow", "select", "permute", "squeeze",
       "transpose", "unsqueeze", "as_strided", "_unsafe_view", "resolve_conj", "_reshape_alias",
       "empty", "empty_like", "empty_strided"});
  return name.starts_with(kSpace) && std::ranges::count(kIdle, name.substr(kSpace.size())) != 0;
}

TorchCallback::Note on_operator_start(const TorchRecord* record) {
  const std::string_view name = torch->name_of(record);
  ThreadStack& stack = ThreadStack::of_thread();
  // The operator around it gets its memory and its node of autograd.
  if (launches_nothing(name) && stack.is_within_operator()) return nullptr;
  ThreadStack::Operator& opened = stack.open(record, Frame::Kind::kOperator);
  opened.key.append(name).push_back('\n');
  opened.is_traced = !torch->inputs.append(record, opened.key);
  opened.first_sequence = torch->next_sequence();
  return nullptr;
}

// The innermost operator that has made a node of autograd ends first, and so gets it.
void on_operator_end(const TorchRecord* record, void* /*note*/) {
  constexpr uint64_t kMostNodes = 64;
  ThreadStack& stack = ThreadStack::of_thread();
  if (const auto* ending = stack.innermost(record); ending != nullptr && !ending->is_traced) {
    const uint64_t end = std::min(torch->next_sequence(), ending->first_sequence + kMostNodes);
    for (uint64_t node = ending->first_sequence; node < end; ++node) {
      if (torch->forward.find(torch->thread_number(), node) == 0)
        torch->forward.set(torch->thread_number(), node, stack.frame());
    }
  }
  stack.close(record);
}

// The node that adds to a parameter's gradient has no number. It runs right after the one that has
// made that gradient.
TorchCallback::Note on_backward_start(const TorchRecord* record) {
  const auto [thread, node] = torch->inputs.forward_of(record);
  const bool accumulates = node == UINT64_MAX;
  ThreadStack::of_thread().open_backward(record, torch->name_of(record),
                                         accumulates ? 0 : torch->forward.find(thread, node),
                                         accumulates);
  return nullptr;
}

void on_backward_end(const TorchRecord* record, void* /*note*/) {
  ThreadStack::of_thread().close(record);
}

// Those of record_function(), which outlive the frame that starts them and may end on any thread.
TorchCallback::Note on_range_start(const TorchRecord* record) {
  NvtxLog& log = NvtxLog::of_process();
  const uint64_t id = log.start({log.domain("PyTorch"), torch->name_of(record)});
  const std::lock_guard lock(Program::of_process()->mutex);
  torch->ranges[record] = id;
  return nullptr;
}

void on_range_end(const TorchRecord* record, void* /*note*/) {
  std::unique_lock lock(Program::of_process()->mutex);
  const auto range = torch->ranges.extract(record);
  lock.unlock();
  if (range) NvtxLog::of_process().end(range.mapped());
}

// The allocator calls this for its own profiler, whether that runs or not. The device's upper byte
// is its index.
void on_memory(void* address, int64_t bytes, size_t allocated, size_t reserved, uint16_t device) {
  torch->report_memory(address, bytes, allocated, reserved, device);
  Program& program = *Program::of_process();
  if (!program.is_followed) return;
  const FrameId frame = bytes > 0 ? ThreadStack::of_thread().frame() : 0;
  const std::lock_guard lock(program.mutex);
  if (!program.is_recorded) return;
  program.unwritten.blocks.push_back({now_ns(), reinterpret_cast<uint64_t>(address),
                                      static_cast<uint64_t>(std::max<int64_t>(bytes, 0)),
                                      static_cast<uint32_t>(device >> 8), allocated, reserved,
                                      frame});
}

thread_local bool shows_operators = false;

TorchCallback::Note on_known_operator(const TorchRecord* record) {
  if (shows_operators) torch->inputs.learn_from(torch->name_of(record), record);
  return nullptr;
}

}  // namespace

void set_up_pytorch(const TorchLayout& layout, const char* types, void (*show_operators)()) {
  if (torch != nullptr) return;
  prepare_to_name_modules();
  torch = new Torch(layout, types);
  const uint64_t callback = torch->add({on_known_operator}, TorchCallback::kOperator);
  shows_operators = true;
  show_operators();
  shows_operators = false;
  torch->remove_callback(callback);
  if (!torch->inputs.has_learnt()) fail("its records of operators have an unknown form");
  is_torch_known = true;
  Program::of_process()->module_call = layout.module_call;
  cuda::visit_loaded_objects([](const cuda::LoadedObject& object) {
    if (object.soname() == "libc10_cuda.so")
      object.redirect_import(kReportMemory, reinterpret_cast<void*>(on_memory));
  });
}

void follow_pytorch(bool on) {
  if (!is_torch_known || on != torch->callbacks.empty()) return;
  for (const uint64_t callback : std::exchange(torch->callbacks, {}))
    torch->remove_callback(callback);
  if (!on) return;
  torch->callbacks = {torch->add({on_operator_start, on_operator_end}, TorchCallback::kOperator),
                      torch->add({on_backward_start, on_backward_end}, TorchCallback::kBackward),
                      torch->add({on_range_start, on_range_end}, TorchCallback::kUser)};
}

}  // namespace warpglass::collect::python
