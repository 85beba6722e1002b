#pragma once

#include <cstdint>

// Hears of PyTorch's operators and allocations. One build serves all its versions: functions are
// looked up by name, and the few fields that only its headers reach are found by looking at objects
// whose contents are known.
namespace warpglass::collect::python {

// Offsets in bytes and the values of tags. python/warpglass/_guest/pytorch.py finds the first
// group, and has the same fields.
struct TorchLayout {
  int64_t sizes_in_tensor = 0;  // their number comes first, and then they or a pointer to them
  int64_t type_in_tensor = 0;   // its device follows
  int64_t meta_device = 0;
  int64_t module_call = 0;   // the address of that code object
  int64_t known_tensor = 0;  // the address of the tensor that `show_operators` uses
};

// `types` are the names of the tensors' types by number, each ended by a space. `show_operators`
// must call amax(tensor, 0, True) and then cat([tensor] * 3). Throws Error if this PyTorch is
// unlike those that we know.
void set_up_pytorch(const TorchLayout& layout, const char* types, void (*show_operators)());

// It does nothing before the set-up. For one thread at a time.
void follow_pytorch(bool on);

}  // namespace warpglass::collect::python
